"""The generators that read their facts as one sequence: the default, and the Transformer."""

from keras_dcnlg.layers import BiLSTMEncoder, CopyDecoder, TransformerDecoder, TransformerEncoder
from keras_dcnlg.layers.base import saveable
from keras_dcnlg.models.encoder_decoder import EncoderDecoder


@saveable
class Seq2Seq(EncoderDecoder):
    """A BiLSTM encoder, Bahdanau attention, and an LSTM decoder with copying and a checklist.

    Args:
        preprocessor: An adapted `Preprocessor`.
        encoder: Optionally, a layer of your own in place of the BiLSTM.
        **settings: The `model` settings, such as `units=64`.

    Example:
        >>> model = Seq2Seq(prep)
        >>> model.compile(optimizer=keras.optimizers.Adam(6e-3))
        >>> model.fit(prep.dataset(train), validation_data=prep.dataset(dev), epochs=10)
    """

    architecture = "seq2seq"
    encoder_class, decoder_class = BiLSTMEncoder, CopyDecoder


@saveable
class Transformer(EncoderDecoder):
    """A Transformer with copying, a checklist and cached decoding. It takes the arguments of `Seq2Seq`."""

    architecture = "transformer"
    encoder_class, decoder_class = TransformerEncoder, TransformerDecoder
    encoder_depth = 2
