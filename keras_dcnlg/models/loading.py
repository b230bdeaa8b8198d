"""Open the models in a run, which may come from anyone, without running anything that it holds."""

import json
import zipfile
from pathlib import Path
from typing import Any

import keras

from keras_dcnlg.errors import InputError
from keras_dcnlg.models.generator import Generator

# Keras's safe mode refuses these too, but a program can switch that off, and its older versions miss some.
_HOLD_CODE = ("__lambda__", "TFSMLayer", "TorchModuleWrapper")
_MODULES_OF_MATHEMATICS = ("builtins", "keras.activations", "keras.ops")  # Keras looks "builtins" up in its own.


class UnknownLayerError(InputError):
    """A saved model has a layer whose class Keras does not know."""


def load_generator(path: Path) -> Generator:
    """Return the generator in a `.keras` file. Raises `InputError` for any other kind of model, or one with code."""
    try:
        with zipfile.ZipFile(path) as archive:
            saved = read_without_code(archive.read("config.json"), path)
        name = saved["registered_name"]
    except (zipfile.BadZipFile, KeyError, TypeError):
        raise InputError(f"{path}: not a saved model. Restore the run from a copy, or train again.") from None
    generator_class(name, path)
    return keras.saving.load_model(path, compile=False, safe_mode=True)


def generator_class(name: str, path: Path) -> type[Generator]:
    """Return the class that is registered under a name, which the file at `path` gave."""
    kind = keras.saving.get_registered_object(name)
    if not (isinstance(kind, type) and issubclass(kind, Generator)):
        raise InputError(f"{path}: Keras does not know the model {name} as a generator. Import its class first.")
    return kind


def read_without_code(content: bytes, path: Path) -> Any:
    """Parse JSON from which Keras objects will be made. Raises `InputError` if one of them would run code."""

    def checked(saved: dict[str, Any]) -> dict[str, Any]:
        kind, module = saved.get("class_name"), str(saved.get("module"))
        # A function from outside Keras is found only if the user has registered it.
        is_tool = kind == "function" and module.startswith("keras") and not module.startswith(_MODULES_OF_MATHEMATICS)
        if kind in _HOLD_CODE or is_tool:
            raise InputError(
                f"{path}: holds code ({saved.get('config') if is_tool else kind}), which opening a run never "
                "executes. If the model is yours, give that part a registered class of its own, and save it again."
            )
        return saved

    return json.loads(content, object_hook=checked)
