"""What the commands print, and keeping TensorFlow out of it."""

import logging
import os
import sys
import tempfile


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def one_line(text: str) -> str:
    """A value may bring a line break into a text, but each text must stay on its input's line."""
    return " ".join(text.splitlines())


def load_tensorflow() -> None:
    """Import TensorFlow without its banners. `TF_CPP_MIN_LOG_LEVEL=0` brings them back."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # The ops are small: running several at once beats splitting each among threads, or preparing it for oneDNN.
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(max(1, (os.cpu_count() or 1) // 4)))
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    # Without a pooling allocator, a third of the training time goes to page faults.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "0":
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
