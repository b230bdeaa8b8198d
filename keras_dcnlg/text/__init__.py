"""From request strings to tensors, with TensorFlow ops that training and the export share."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keras_dcnlg.preparation import Preprocessor

__all__ = ["Preprocessor"]


def __getattr__(name: str) -> Any:
    # Programs import it from here. It cannot be imported above, since `preparation` builds on this package.
    if name == "Preprocessor":
        return importlib.import_module("keras_dcnlg.preparation").Preprocessor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
