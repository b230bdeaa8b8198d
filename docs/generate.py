"""Write `api.md` and `settings.md` from the docstrings and the settings' descriptions. Run it with `make docs`."""

import importlib
import inspect
import json
import re
from pathlib import Path

import keras_dcnlg as dcnlg
from keras_dcnlg.config import Settings

MODULES = ("", ".data", ".values", ".datasets", ".models", ".layers", ".callbacks", ".reporting", ".language")
# The reference has each name in those modules' `__all__`, but for these, which only the package calls.
INTERNAL = {"NoNetwork", "Triple", "values_of", "RecordGenerator", "create"}
# The methods and properties that users call, or override as `extending.md` shows. Other members may change.
MEMBERS = {
    "Config": "preset updated with_toml with_assignments",
    "Doubt": "is_fault",
    "Ensemble": "generate stream generate_table check with_decoding with_wording list_patterns wording_file "
    "write_wording small replace save export tree leaves verdict examples model_of",
    "Example": "of",
    "Generation": "faults sentences",
    "HierarchyBuilder": "fit",
    "Inspection": "as_dict",
    "Preprocessor": "adapt dataset",
    "Update": "dev_texts",
    "Verdict": "warning",
    "Wording": "from_toml updated",
    "T5": "fit",
    "AttentionMaps": "figure",
    "Generator": "encode decode initial_state step expert_weights text_logits text_losses write parameter_count clone",
    "PointerDecoder": "advance initial_state finish score",
    "RnnEncoder": "summarise",
    "Language": "date_styles month ordinal singular plain_sentences flag_sentences",
}
NOTE = "`make docs` generates this page from the source."


def settings_page():
    lines = [
        f"# Settings\n\n{NOTE}\n",
        "`--set KEY=VALUE` wins over `--config`, a TOML file with a table for each section, and that wins over",
        "[`--preset`](models.md#presets). An unknown key is an error. Where the default is empty, it suits the data.",
    ]
    fields = dcnlg.Config.model_fields
    lines += ["", *table("", {"seed": fields["seed"]})]
    for name, field in fields.items():
        if isinstance(field.default, Settings):
            section = type(field.default)
            lines += ["", f"## {name}", "", inspect.getdoc(section), "", *table(f"{name}.", section.model_fields)]
    return "\n".join(lines) + "\n"


def table(prefix, fields):
    yield "| Key | Default | Meaning |\n|---|---|---|"
    for name, field in fields.items():
        default = "" if field.default is None else f"`{json.dumps(field.default)}`"
        yield f"| `{prefix}{name}` | {default} | {field.description} |"


def api_page():
    parts = [
        f"# Python API\n\n{NOTE} `dcnlg` stands for `keras_dcnlg`. Names that are not listed may change.",
    ]
    for suffix in MODULES:
        module = importlib.import_module(f"keras_dcnlg{suffix}")
        parts.append(f"## dcnlg{suffix}")
        for name in module.__all__:
            thing = getattr(module, name)
            is_repeated = suffix and name in dcnlg.__all__ and thing is getattr(dcnlg, name)
            if name not in INTERNAL and not is_repeated and (inspect.isclass(thing) or inspect.isfunction(thing)):
                parts += entry("###", name, thing)
                for member in MEMBERS.get(name, "").split():
                    parts += entry("####", f"{name}.{member}", function_of(inspect.getattr_static(thing, member)))
    return "\n\n".join(parts) + "\n"


def function_of(member):
    """Return the function behind a property, a cached property or a class method."""
    return getattr(member, "fget", None) or getattr(member, "func", None) or getattr(member, "__func__", member)


def entry(heading, name, thing):
    return [f"{heading} `{name}{parameters(thing)}`", markdown(inspect.cleandoc(thing.__doc__))]


def parameters(thing):
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return ""
    function = thing.__init__ if inspect.isclass(thing) and not issubclass(thing, tuple | Settings) else thing
    bare = [
        parameter.replace(annotation=parameter.empty, default=shown(parameter.default))
        for name, parameter in inspect.signature(function).parameters.items()
        if name not in ("self", "cls")
    ]
    return str(inspect.Signature(bare)).replace("Ellipsis", "...") if bare else ""


def shown(default):
    is_plain = default is inspect.Parameter.empty or isinstance(default, str | int | float | tuple | None)
    return default if is_plain else ...


def markdown(docstring):
    """Turn the sections of a Google-style docstring into lists and code blocks."""

    def section(match):
        title, body = match[1], re.sub(r"(?m)^    ", "", match[2]).strip()
        if title == "Example":
            return f"```pycon\n{body}\n```\n"
        items = re.sub(r"(?m)^([*\w, ]+): ", r"- `\1`: ", re.sub(r"\n +", " ", body))
        return f"{title}:\n\n{items}\n"

    return re.sub(r"(?m)^([A-Z][a-z ]+):\n((?:    .*\n?)+)", section, docstring).strip()


PAGES = {"api.md": api_page, "settings.md": settings_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page(), encoding="utf-8")
