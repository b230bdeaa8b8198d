"""Examples, and the readers that make them from files. Nothing here imports TensorFlow."""

from keras_dcnlg.data.example import Example, Triple, values_of
from keras_dcnlg.data.readers.formats import register_format
from keras_dcnlg.data.readers.records import read_objects
from keras_dcnlg.data.reading import read, read_large
from keras_dcnlg.data.synthetic import sample

__all__ = ["Example", "Triple", "read", "read_large", "read_objects", "register_format", "sample", "values_of"]
