"""The `model` settings, and the register of architectures that says which settings each has."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, cast

from pydantic import Field, field_validator, model_validator

from keras_dcnlg.config.base import Count, Rate, Settings, setting


class ModelConfig(Settings):
    """The generator's architecture and size. A model's class takes these as keywords, and may add its own."""

    architecture: str = setting(
        "seq2seq", "The name of a built-in model, or of one of your own that has been imported."
    )
    units: Annotated[int, Field(ge=2, multiple_of=2)] = setting(
        64, "The width of the embeddings and of the hidden layers."
    )
    encoder_layers: Count | None = setting(
        None,
        "The encoder's depth. By default 2 for the Transformer, 3 for other self-attention, and otherwise 1.",
    )
    decoder_layers: Count | None = setting(
        None, "The decoder's depth. By default 2 for Seq2Seq and the Transformer, and otherwise 1."
    )
    heads: Count = setting(4, "The number of self-attention heads, which must divide `units`.")
    window: Annotated[int, Field(ge=2, multiple_of=2)] = setting(
        10, "How many neighbours a record sees in ReSAtt, half on either side."
    )
    hops: Count = setting(3, "How many times the memory network reads its memory.")
    max_exemplars: Count = setting(
        20_000, "The most training pairs that Mem2Seq keeps, and the most templates that are considered."
    )
    checklist: bool = setting(True, "Whether the decoder sees which values it has written, and which is due next.")
    adapter_rank: Count = setting(16, "The rank of the low-rank corrections that an expert owns.")
    dropout: Rate = setting(0.15, "The dropout rate in the encoder and the decoder.")
    name_dropout: Rate = setting(
        0.3, "How often training hides a value's identity, so that new values are no surprise."
    )
    relation_dropout: Rate = setting(
        0.2, "How often training hides an input's relations, so that new ones are no surprise."
    )
    label_smoothing: Rate = setting(0.1, "The share of each target's probability that is spread over all words.")

    @staticmethod
    def class_for(architecture: object) -> type["ModelConfig"]:
        """Return the class of an architecture's settings."""
        return MODEL_SETTINGS.get(str(architecture), ModelConfig)

    def changed(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Return the settings with these changes, less any that a new architecture does not have."""
        fields = self.class_for(changes.get("architecture", self.architecture)).model_fields
        return {name: value for name, value in self.model_dump().items() if name in fields} | dict(changes)

    @classmethod
    def checked(cls, values: Mapping[str, Any], origin: str) -> Self:
        kind = cls.class_for(values.get("architecture"))
        return super().checked(values, origin) if kind is cls else cast(Self, kind.checked(values, origin))

    @field_validator("architecture")
    @classmethod
    def _is_registered(cls, name: str) -> str:
        if name not in MODEL_SETTINGS:
            raise ValueError(f"should be {', '.join(map(repr, MODEL_SETTINGS))}, or an imported model's")
        return name

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.architecture in ("transformer", "selfatt", "resatt", "linkatt") and self.units % self.heads:
            raise ValueError(f"model.units ({self.units}) should be a multiple of model.heads ({self.heads}).")
        if self.architecture == "linkatt" and self.heads % 2:
            raise ValueError(f"model.heads ({self.heads}) should be even: half are for entities, half for fields.")
        return self


class T5Config(ModelConfig):
    """The settings of `models.T5`, which of the others uses only `dropout`."""

    pretrained: str = setting("google-t5/t5-small", "A Hugging Face name, or a folder.")
    dropout: Rate = setting(0.1, "The dropout rate.")


# These are named here so that settings can be checked before TensorFlow loads. Other models add themselves.
BUILT_IN = ("seq2seq", "mem2seq", "transformer", "maxenc", "rnnenc", "selfatt", "resatt", "linkatt", "template")
MODEL_SETTINGS: dict[str, type[ModelConfig]] = {**dict.fromkeys((*BUILT_IN, "none"), ModelConfig), "t5": T5Config}
