"""Load TensorFlow with fast settings, and register our classes with Keras. `import keras_dcnlg` loads neither."""

import gc
import importlib
import logging
import os
import sys
import tempfile
from types import ModuleType
from typing import Any

import wrapt

PACKAGE = "keras_dcnlg"
SAVEABLE = {  # By package, the classes that a `.keras` file may name.
    "layers": (
        *("Adapter", "BahdanauAttention", "Checklist", "FusedLSTM", "MemoryNetwork", "Paraphraser", "Planner"),
        *("SummedEmbedding", "TiedEmbedding"),
        *("BiLSTMEncoder", "MaxEncoder", "RnnEncoder", "TransformerEncoder"),
        *("SelfAttentionEncoder", "RestrictedAttentionEncoder", "LinkedAttentionEncoder"),
        *("CopyDecoder", "InputFeedingDecoder", "MemoryDecoder", "TransformerDecoder"),
    ),
    "checking": ("Checker",),
    "training.fitting": ("Muon",),
    "models": (
        *("Seq2Seq", "Mem2Seq", "Transformer", "Template", "T5", "NoNetwork"),
        *("MaxEnc", "RnnEnc", "SelfAtt", "ReSAtt", "LinkAtt"),
    ),
}


def use_fast_settings(large_model: bool = False) -> None:
    """Collect garbage less often, and set the variables that TensorFlow reads as it loads, unless they are set."""
    gc.set_threshold(50_000)  # Tracing makes millions of objects, and by default a twentieth of its time collects them.
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # The ops are small: running several at once beats splitting each among threads, or preparing it for oneDNN.
    cores = os.cpu_count() or 1
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(cores if large_model else max(1, cores // 4)))
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    # Without a pooling allocator, a third of the training time goes to page faults.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


def load_tensorflow(large_model: bool = False) -> None:
    """Import TensorFlow with the commands' fast settings, and without its banners. Call it before Keras is imported.

    Variables that you have set stay as they are, so `TF_CPP_MIN_LOG_LEVEL=0` brings the banners back. With
    `large_model`, as for a pretrained root, each op may use every core.
    """
    use_fast_settings(large_model)
    if os.environ["TF_CPP_MIN_LOG_LEVEL"] == "0":
        return
    # Some banners are written before any log level is read, so the descriptor itself is diverted.
    sys.stderr.flush()
    original = os.dup(2)
    with tempfile.TemporaryFile() as sink:
        os.dup2(sink.fileno(), 2)
        try:
            import tensorflow as tf

            tf.config.list_physical_devices()
        finally:
            os.dup2(original, 2)
            os.close(original)
    for name in ("tensorflow", "absl", "gensim"):
        logging.getLogger(name).setLevel(logging.ERROR)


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
    """Let `keras.saving.load_model` find our classes, whether Keras is imported before this package or after it."""
    wrapt.register_post_import_hook(_register, "keras")
