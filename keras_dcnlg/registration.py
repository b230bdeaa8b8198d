"""Lets `keras.saving.load_model` find our classes after `import keras_dcnlg`, which itself loads no TensorFlow."""

import importlib
from types import ModuleType
from typing import Any

import wrapt

PACKAGE = "keras_dcnlg"
SAVEABLE = {
    "layers": (
        *("Adapter", "BahdanauAttention", "Checklist", "FusedLSTM", "MemoryNetwork", "Paraphraser", "Planner"),
        *("SummedEmbedding", "TiedEmbedding"),
        *("BiLSTMEncoder", "MaxEncoder", "RnnEncoder", "TransformerEncoder"),
        *("SelfAttentionEncoder", "RestrictedAttentionEncoder", "LinkedAttentionEncoder"),
        *("CopyDecoder", "InputFeedingDecoder", "MemoryDecoder", "TransformerDecoder"),
    ),
    "checking": ("Checker",),
    "models.no_network": ("NoNetwork",),
    "models.t5.generator": ("T5",),
    "models": ("Seq2Seq", "Mem2Seq", "Transformer", "MaxEnc", "RnnEnc", "SelfAtt", "ReSAtt", "LinkAtt", "Template"),
}


class _Deferred:
    """Stands in Keras's registry until the class is imported, which registers the real one."""

    def __init__(self, module: str, name: str) -> None:
        self.module, self.name = module, name

    def from_config(self, config: dict[str, Any]) -> Any:
        return getattr(importlib.import_module(f"{PACKAGE}.{self.module}"), self.name).from_config(config)


def _register(keras: ModuleType) -> None:
    # Keras may be loading in the middle of TensorFlow's own import, when our layers cannot be imported yet.
    registry = keras.saving.get_custom_objects()
    for module, names in SAVEABLE.items():
        for name in names:
            registry.setdefault(f"{PACKAGE}>{name}", _Deferred(module, name))


def register_when_keras_loads() -> None:
    wrapt.register_post_import_hook(_register, "keras")
