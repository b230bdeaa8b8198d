"""Which of a model's layers are frozen. Keras's own files keep that only for layers that are in a config."""

import keras

from keras_dcnlg.compat import all_layers


def trainable_flags(model: keras.Model) -> list[bool]:
    """Return `trainable` for the model and for each layer inside it."""
    return [layer.trainable for layer in all_layers(model)]


def set_trainable_flags(model: keras.Model, flags: list[bool]) -> None:
    """Restore what `trainable_flags` returned. Parents come first, as setting one sets its children."""
    for layer, flag in zip(all_layers(model), flags, strict=True):
        if layer.trainable != flag:
            layer.trainable = flag
