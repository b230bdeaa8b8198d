"""Write `api.md` and `settings.md` from the docstrings and the settings' descriptions. Run it with `make docs`."""

import importlib
import inspect
import json
import re
from pathlib import Path

import keras_dcnlg as dcnlg
from keras_dcnlg.config import Settings

MODULES = ("", ".datasets", ".models", ".layers", ".checking", ".callbacks", ".reporting", ".language")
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
        f"# Python API\n\n{NOTE} `dcnlg` stands for `keras_dcnlg`. A class lists the methods that it adds to its base.",
    ]
    for suffix in MODULES:
        module = importlib.import_module(f"keras_dcnlg{suffix}")
        parts.append(f"## dcnlg{suffix}")
        for name in module.__all__:
            thing = getattr(module, name)
            if inspect.isclass(thing) or inspect.isfunction(thing):
                parts += entry("###", name, thing)
                parts += [part for own, member in members(thing) for part in entry("####", f"{name}.{own}", member)]
    return "\n\n".join(parts) + "\n"


def members(kind):
    """The public, documented members that a class defines itself."""
    for name, member in vars(kind).items() if inspect.isclass(kind) else ():
        member = getattr(member, "fget", None) or getattr(member, "func", None) or getattr(member, "__func__", member)
        if inspect.isfunction(member) and not name.startswith("_") and member.__doc__:
            yield name, member


def entry(heading, name, thing):
    return [f"{heading} `{name}{parameters(thing)}`", markdown(inspect.cleandoc(thing.__doc__))]


def parameters(thing):
    if inspect.isclass(thing) and issubclass(thing, Exception):
        return ""
    function = thing.__init__ if inspect.isclass(thing) and not issubclass(thing, tuple | Settings) else thing
    own = [one for one in inspect.signature(function).parameters.values() if one.name not in ("self", "cls")]
    bare = [one.replace(annotation=one.empty, default=shown(one.default)) for one in own]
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
