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
    if os.environ.get("TF_CPP_MIN_LOG_LEVEL") == "0":
        return
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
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
