"""Structured data in, text out: a hierarchy of small Keras generators in one SavedModel.

Names are imported when first used, so reading and scoring never load TensorFlow.
"""

import importlib
from typing import TYPE_CHECKING, Any

from keras_dcnlg.startup import register_when_keras_loads

if TYPE_CHECKING:
    from keras_dcnlg import callbacks, datasets, layers, models, reporting
    from keras_dcnlg.analysis.inspection import Inspection, inspect
    from keras_dcnlg.checking import Doubt, Verdict
    from keras_dcnlg.config import Config, Wording
    from keras_dcnlg.data import Example, read, read_large, sample
    from keras_dcnlg.ensemble import Ensemble, Generation, Span, load
    from keras_dcnlg.errors import DataWarning, InputError, TrainingStoppedError
    from keras_dcnlg.evaluation import compare, evaluate, read_outputs, read_ratings, write_rating_sheet
    from keras_dcnlg.preprocessing import Preprocessor
    from keras_dcnlg.startup import load_tensorflow
    from keras_dcnlg.training import HierarchyBuilder, add_checker, sweep, train
    from keras_dcnlg.training.drafting import draft
    from keras_dcnlg.updating.changes import Change
    from keras_dcnlg.updating.update import Update, update

__version__ = "0.1.0"
__all__ = [
    "Change",
    "Config",
    "DataWarning",
    "Doubt",
    "Ensemble",
    "Example",
    "Generation",
    "HierarchyBuilder",
    "InputError",
    "Inspection",
    "Preprocessor",
    "Span",
    "TrainingStoppedError",
    "Update",
    "Verdict",
    "Wording",
    "add_checker",
    "callbacks",
    "compare",
    "datasets",
    "draft",
    "evaluate",
    "inspect",
    "layers",
    "load",
    "load_tensorflow",
    "models",
    "read",
    "read_large",
    "read_outputs",
    "read_ratings",
    "reporting",
    "sample",
    "sweep",
    "train",
    "update",
    "write_rating_sheet",
]

_SUBPACKAGES = ("callbacks", "datasets", "layers", "models", "reporting")
_NAMES = {
    "config": ("Config", "Wording"),
    "errors": ("DataWarning", "InputError", "TrainingStoppedError"),
    "data": ("Example", "read", "read_large", "sample"),
    "evaluation": ("compare", "evaluate", "read_outputs", "read_ratings", "write_rating_sheet"),
    "analysis.inspection": ("Inspection", "inspect"),
    "startup": ("load_tensorflow",),
    "preprocessing": ("Preprocessor",),
    "training.drafting": ("draft",),
    "checking": ("Doubt", "Verdict"),
    "ensemble": ("Ensemble", "Generation", "Span", "load"),
    "updating.changes": ("Change",),
    "training": ("HierarchyBuilder", "add_checker", "sweep", "train"),
    "updating.update": ("Update", "update"),
}


def __getattr__(name: str) -> Any:
    if name in _SUBPACKAGES:
        return importlib.import_module(f"{__name__}.{name}")
    for module, names in _NAMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


register_when_keras_loads()
