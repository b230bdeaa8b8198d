"""List the public names, parameters, flags and settings, one a line.

After a release, add its list to `tests/released/`: python tests/public_names.py > tests/released/VERSION.txt
"""

import importlib
import inspect

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli import app

PACKAGES = ("", "callbacks", "data", "decoding", "ensemble", "evaluation", "layers", "models", "reporting", "routing")
PACKAGES += ("text", "training")


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("keras_dcnlg")


def has_parameters(thing):
    return callable(thing) and is_ours(thing) and not (inspect.isclass(thing) and issubclass(thing, Exception | dict))


def with_parameters(name, function):
    """The name, and `name(a, b, *, c)` with the parameters in their order."""
    parameters = [one for one in inspect.signature(function).parameters.values() if one.name != "self"]
    by_place = [one.name for one in parameters if one.kind == one.POSITIONAL_OR_KEYWORD]
    by_name = [one.name for one in parameters if one.kind == one.KEYWORD_ONLY]
    return f"{name}({', '.join([*by_place, *['*'] * bool(by_name), *by_name])})"


def python_names():
    for package in PACKAGES:
        module = importlib.import_module(f"keras_dcnlg.{package}".rstrip("."))
        for own in module.__all__:
            name, thing = f"{package}.{own}".lstrip("."), getattr(module, own)
            yield with_parameters(name, thing) if has_parameters(thing) else name
            if not package or thing is not getattr(dcnlg, own, None):
                yield from members(name, thing)
    for own in ("load", "download"):
        yield with_parameters(f"datasets.{own}", getattr(dcnlg.datasets, own))


def members(name, thing):
    bases = [base for base in getattr(thing, "__mro__", ()) if is_ours(base)]
    for key in sorted({key for base in bases for key in vars(base) if not key.startswith(("_", "model_c"))}):
        member = getattr(thing, key)
        yield (
            with_parameters(f"{name}.{key}", member)
            if inspect.isroutine(member) and is_ours(member)
            else f"{name}.{key}"
        )


def flags(command, name="dcnlg"):
    yield from (f"{name} {flag}" for parameter in command.params for flag in parameter.opts)
    for own, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{name} {own}")


def public_names():
    settings = (f"setting {name}" for name in dcnlg.Config.names())
    return sorted({*python_names(), *flags(typer.main.get_command(app)), *settings})


if __name__ == "__main__":
    print(*public_names(), sep="\n")
