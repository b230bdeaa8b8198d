"""The root of a run that has only patterns."""

from typing import Any

import keras

from keras_dcnlg.errors import InputError
from keras_dcnlg.layers.base import saveable
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.preprocessing import Preprocessor


@saveable
class NoNetwork(Generator):
    """Holds a table's preprocessor and no weights, so there is nothing to train. `--preset patterns` uses it."""

    architecture = "none"

    def __init__(self, preprocessor: Preprocessor, **settings: Any) -> None:
        if preprocessor.table is None:
            raise InputError("--preset patterns (model.architecture=none): triples need a network. Leave it out.")
        super().__init__(preprocessor, **settings)
        self.planner = None
        self.build(None)

    @property
    def expert_weights(self) -> dict[str, keras.Variable]:
        return {}
