"""The default generator."""

from keras_dcnlg.layers import BiLSTMEncoder, CopyDecoder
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

    def make_encoder(self) -> BiLSTMEncoder:
        return BiLSTMEncoder(self.settings.units, **self.encoder_arguments())

    def make_decoder(self) -> CopyDecoder:
        return CopyDecoder(**self.decoder_arguments())
