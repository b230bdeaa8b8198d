"""Self-attention encoders, which differ in who may attend to whom."""

from functools import partial
from typing import Any

import keras
import tensorflow as tf

from keras_dcnlg.layers.attention import (
    Attend,
    Neighbourhood,
    attend,
    attention_sublayers,
    feed_forward,
    feed_forward_sublayers,
    mask_bias,
    self_attention,
    sinusoids,
)
from keras_dcnlg.layers.base import LayerNormalization, Shape, build_for, saveable
from keras_dcnlg.layers.encoders.base import Encoder, mask_of
from keras_dcnlg.tensors.ops import ints


@saveable
class SelfAttentionEncoder(Encoder):
    """Layers of multi-head self-attention and feed-forward, each with a residual and layer normalisation.

    It is given no sequence positions, so permuting the records only permutes their states.

    Args:
        depth: The number of layers.
        heads: The number of heads, which must divide the input's width.
        dropout: The dropout rate on the inputs and on each sub-layer's result.

    Example:
        >>> SelfAttentionEncoder()(keras.ops.ones((2, 5, 8))).shape
        TensorShape([2, 5, 8])
    """

    def __init__(self, depth: int = 3, heads: int = 4, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(depth, dropout, **kwargs)
        self.heads = heads
        self.drop = keras.layers.Dropout(dropout)
        self.norm = LayerNormalization(name="norm")

    def build(self, input_shape: Shape) -> None:
        size = input_shape[-1] or 0
        self.attentions = attention_sublayers(self.depth, size, self.heads, self.dropout, "attention")
        self.feed_forwards = feed_forward_sublayers(self.depth, size, self.dropout)
        build_for(size, *self.attentions, *self.feed_forwards, self.norm)

    def encode(self, inputs: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        return self._stack(inputs, partial(attend, heads=self.heads, bias=mask_bias(mask)[:, None, None]), training)

    def _stack(self, inputs: tf.Tensor, attend: Attend, training: bool) -> tf.Tensor:
        states = self.drop(inputs, training=training)
        for attention, dense in zip(self.attentions, self.feed_forwards, strict=True):
            states = feed_forward(dense, self_attention(attention, states, attend, training), training)
        return self.norm(states)


@saveable
class TransformerEncoder(SelfAttentionEncoder):
    """`SelfAttentionEncoder`, with its arguments, on inputs that have sinusoidal sequence positions added."""

    def encode(self, inputs: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        places = tf.cumsum(ints(mask), axis=1, exclusive=True)
        vectors = tf.gather(sinusoids(tf.range(tf.shape(mask)[1]), inputs.shape[-1]), places)
        return super().encode(inputs + self.cast(vectors), mask, training)


@saveable
class RestrictedAttentionEncoder(SelfAttentionEncoder):
    """`SelfAttentionEncoder` in which a record sees only its neighbours. It depends on the order, at a linear cost.

    Args:
        window: How many other records each one sees, half on either side.
        **kwargs: The arguments of `SelfAttentionEncoder`.
    """

    def __init__(self, window: int = 10, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if window < 2 or window % 2:
            raise ValueError(f"`window` must be even and at least 2. Received: window={window}.")
        self.window = window

    def encode(self, inputs: tf.Tensor, mask: tf.Tensor, training: bool) -> tf.Tensor:
        nearby = Neighbourhood(ints(mask), self.window // 2)
        return self._stack(inputs, partial(nearby.attend, heads=self.heads), training)


@saveable
class LinkedAttentionEncoder(SelfAttentionEncoder):
    """`SelfAttentionEncoder`, with its arguments, in which a record sees only the records that it is linked with.

    It is local and yet ignores the order. The heads are shared among the kinds of link, such as the same entity and
    the same field. The cost is the number of records times the largest group: `n ** 1.5` for a square table.

    Call arguments:
        inputs, mask: As for every encoder.
        links: `[batch, positions, kinds]` numbers from 0. Records with the same number are linked.

    Example:
        >>> links = np.array([[[0, 0], [0, 1], [1, 0], [1, 1]]])  # A table's rows and columns.
        >>> LinkedAttentionEncoder()(keras.ops.ones((1, 4, 8)), links).shape
        TensorShape([1, 4, 8])
    """

    def __init__(self, depth: int = 3, heads: int = 4, dropout: float = 0.0, **kwargs: Any) -> None:
        super().__init__(depth, heads, dropout, **kwargs)
        self.supports_jit = False  # Its shapes depend on the links.

    def call(  # type: ignore[override]
        self,
        inputs: tf.Tensor,
        links: tf.Tensor,
        mask: tf.Tensor | None = None,
        training: bool = False,
        inputs_mask: tf.Tensor | None = None,
    ) -> tf.Tensor:
        self.check_ranks(links=(links, 3))
        # With two tensors as arguments, Keras passes the first one's mask under its name.
        kinds, present = links.shape[-1], ints(mask_of(inputs, inputs_mask if mask is None else mask))
        if self.heads % kinds:
            raise ValueError(f"`heads` must be a multiple of the {kinds} kinds of link. Received: heads={self.heads}.")
        linked = [Neighbourhood((groups + 1) * present) for groups in tf.unstack(ints(links), axis=-1)]

        def attend_by_kind(*projections: tf.Tensor) -> tf.Tensor:
            parts = zip(linked, *(tf.split(vectors, kinds, axis=-1) for vectors in projections), strict=True)
            return tf.concat([group.attend(q, k, v, self.heads // kinds) for group, q, k, v in parts], axis=-1)

        return self._stack(inputs, attend_by_kind, training) * tf.cast(present, inputs.dtype)[..., None]
