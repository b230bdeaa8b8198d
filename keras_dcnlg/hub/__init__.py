"""Find a pretrained T5 on Hugging Face or in a folder, and check that it can be used. Nothing here loads TensorFlow."""

from keras_dcnlg.hub.files import SUGGESTED, SUGGESTED_FOR
from keras_dcnlg.hub.model import Pretrained, check_spelling, check_teaching, fetch, has_extra, require_extra

__all__ = [
    "SUGGESTED",
    "SUGGESTED_FOR",
    "Pretrained",
    "check_spelling",
    "check_teaching",
    "fetch",
    "has_extra",
    "require_extra",
]
