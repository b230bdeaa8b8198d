"""Generators: `keras.Model`s that train with `fit`, and that an `Ensemble` can run."""

from typing import Any

from keras_dcnlg.config import ModelConfig
from keras_dcnlg.models.generator import KERAS_ARGUMENTS, Generator
from keras_dcnlg.models.heat_maps import AttentionMaps, attention_maps
from keras_dcnlg.models.mem2seq import Mem2Seq
from keras_dcnlg.models.records import LinkAtt, MaxEnc, RecordGenerator, ReSAtt, RnnEnc, SelfAtt
from keras_dcnlg.models.seq2seq import Seq2Seq
from keras_dcnlg.models.template import Template
from keras_dcnlg.models.transformer import Transformer
from keras_dcnlg.text import Preprocessor

__all__ = [
    "ARCHITECTURES",
    "AttentionMaps",
    "Generator",
    "LinkAtt",
    "MaxEnc",
    "Mem2Seq",
    "ReSAtt",
    "RecordGenerator",
    "RnnEnc",
    "SelfAtt",
    "Seq2Seq",
    "Template",
    "Transformer",
    "attention_maps",
    "create",
]

ARCHITECTURES: dict[str, type[Generator]] = {
    kind.architecture: kind
    for kind in (Seq2Seq, Mem2Seq, Transformer, MaxEnc, RnnEnc, SelfAtt, ReSAtt, LinkAtt, Template)
}


def create(preprocessor: Preprocessor, **settings: Any) -> Generator:
    """A new generator from `model` settings, as in `create(prep, architecture="mem2seq", hops=2)`."""
    own = {name: value for name, value in settings.items() if name not in KERAS_ARGUMENTS}
    return ARCHITECTURES[ModelConfig.checked(own, "create").architecture](preprocessor, **settings)
