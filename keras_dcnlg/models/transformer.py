"""The Transformer."""

from keras_dcnlg.layers import TransformerDecoder, TransformerEncoder
from keras_dcnlg.layers.base import saveable
from keras_dcnlg.models.encoder_decoder import EncoderDecoder

ENCODER_LAYERS = 2


@saveable
class Transformer(EncoderDecoder):
    """A Transformer with copying, a checklist and cached decoding. It takes the arguments of `Seq2Seq`."""

    architecture = "transformer"

    def make_encoder(self) -> TransformerEncoder:
        return TransformerEncoder(heads=self.settings.heads, **{"depth": ENCODER_LAYERS} | self.encoder_arguments())

    def make_decoder(self) -> TransformerDecoder:
        return TransformerDecoder(heads=self.settings.heads, **self.decoder_arguments())
