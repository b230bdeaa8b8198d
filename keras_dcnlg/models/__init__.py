"""Generators: `keras.Model`s that train with `fit`, and that an `Ensemble` can run."""

from typing import Any

from keras_dcnlg.config import ModelConfig
from keras_dcnlg.models.generator import ARCHITECTURES, KERAS_ARGUMENTS, Generator
from keras_dcnlg.models.heat_maps import AttentionMaps, attention_maps
from keras_dcnlg.models.loss import TextLosses
from keras_dcnlg.models.mem2seq import Mem2Seq
from keras_dcnlg.models.no_network import NoNetwork
from keras_dcnlg.models.records import LinkAtt, MaxEnc, RecordGenerator, ReSAtt, RnnEnc, SelfAtt
from keras_dcnlg.models.seq2seq import Seq2Seq, Transformer
from keras_dcnlg.models.t5.generator import T5
from keras_dcnlg.models.template import Template
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.search.writing import WriteOptions
from keras_dcnlg.tensors.types import Planned, Written

__all__ = [
    "ARCHITECTURES",
    "T5",
    "AttentionMaps",
    "Generator",
    "LinkAtt",
    "MaxEnc",
    "Mem2Seq",
    "NoNetwork",
    "Planned",
    "ReSAtt",
    "RecordGenerator",
    "RnnEnc",
    "SelfAtt",
    "Seq2Seq",
    "Template",
    "TextLosses",
    "Transformer",
    "WriteOptions",
    "Written",
    "attention_maps",
    "create",
]


def create(preprocessor: Preprocessor, **settings: Any) -> Generator:
    """Return a new generator from `model` settings, as in `create(prep, architecture="mem2seq", hops=2)`."""
    of_model = {name: value for name, value in settings.items() if name not in KERAS_ARGUMENTS}
    return ARCHITECTURES[ModelConfig.checked(of_model, "create").architecture](preprocessor, **settings)
