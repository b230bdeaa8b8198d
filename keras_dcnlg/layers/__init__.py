"""The Keras layers that generators are made of."""

from keras_dcnlg.layers.adapter import Adapter
from keras_dcnlg.layers.attention import BahdanauAttention
from keras_dcnlg.layers.checklist import Checklist
from keras_dcnlg.layers.decoders.base import Decoded, PointerDecoder
from keras_dcnlg.layers.decoders.memory import MemoryDecoder
from keras_dcnlg.layers.decoders.recurrent import CopyDecoder, InputFeedingDecoder
from keras_dcnlg.layers.decoders.transformer import TransformerDecoder
from keras_dcnlg.layers.embeddings import SummedEmbedding, TiedEmbedding
from keras_dcnlg.layers.encoders.attentive import (
    LinkedAttentionEncoder,
    RestrictedAttentionEncoder,
    SelfAttentionEncoder,
    TransformerEncoder,
)
from keras_dcnlg.layers.encoders.base import MaxEncoder
from keras_dcnlg.layers.encoders.recurrent import BiLSTMEncoder, RnnEncoder
from keras_dcnlg.layers.lstm import FusedLSTM
from keras_dcnlg.layers.memory import MemoryNetwork
from keras_dcnlg.layers.paraphraser import Paraphraser
from keras_dcnlg.layers.planner import Planner

__all__ = [
    "Adapter",
    "BahdanauAttention",
    "BiLSTMEncoder",
    "Checklist",
    "CopyDecoder",
    "Decoded",
    "FusedLSTM",
    "InputFeedingDecoder",
    "LinkedAttentionEncoder",
    "MaxEncoder",
    "MemoryDecoder",
    "MemoryNetwork",
    "Paraphraser",
    "Planner",
    "PointerDecoder",
    "RestrictedAttentionEncoder",
    "RnnEncoder",
    "SelfAttentionEncoder",
    "SummedEmbedding",
    "TiedEmbedding",
    "TransformerDecoder",
    "TransformerEncoder",
]
