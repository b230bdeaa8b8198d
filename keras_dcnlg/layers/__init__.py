"""The Keras layers that generators are made of."""

from keras_dcnlg.layers.adapter import Adapter
from keras_dcnlg.layers.attention import BahdanauAttention
from keras_dcnlg.layers.checklist import Checklist
from keras_dcnlg.layers.decoder import CopyDecoder
from keras_dcnlg.layers.embeddings import SummedEmbedding, TiedEmbedding
from keras_dcnlg.layers.encoder import BiLSTMEncoder
from keras_dcnlg.layers.lstm import FusedLSTM
from keras_dcnlg.layers.paraphraser import Paraphraser
from keras_dcnlg.layers.planner import Planner

__all__ = [
    "Adapter",
    "BahdanauAttention",
    "BiLSTMEncoder",
    "Checklist",
    "CopyDecoder",
    "FusedLSTM",
    "Paraphraser",
    "Planner",
    "SummedEmbedding",
    "TiedEmbedding",
]
