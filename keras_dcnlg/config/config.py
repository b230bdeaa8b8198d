"""All of a run's settings, from a preset, TOML and `--set`."""

import tomllib
from collections.abc import Iterable, Mapping
from operator import attrgetter
from typing import Annotated, Any, Self

from pydantic import Field, SerializeAsAny, field_validator, model_validator

from keras_dcnlg.config.base import Settings, setting
from keras_dcnlg.config.model import ModelConfig
from keras_dcnlg.config.sections import (
    CheckerConfig,
    DataConfig,
    DecodingConfig,
    HierarchyConfig,
    PretrainedConfig,
    TrainingConfig,
)
from keras_dcnlg.errors import InputError, suggest

_MAPPINGS = ("hierarchy.nodes", "data.kinds")  # Their keys may have dots, and setting one keeps the others.
Preset = dict[str, dict[str, Any]]


class Config(Settings):
    """Every setting of a run. `None` stands for "choose to suit the data"."""

    seed: Annotated[int, Field(ge=0, lt=2**31)] = setting(
        0, "Fixes the held-out inputs, the weights, the batches and the clusters."
    )
    data: DataConfig = DataConfig()
    model: SerializeAsAny[ModelConfig] = ModelConfig()
    training: TrainingConfig = TrainingConfig()
    hierarchy: HierarchyConfig = HierarchyConfig()
    pretrained: PretrainedConfig = PretrainedConfig()
    checker: CheckerConfig = CheckerConfig()
    decoding: DecodingConfig = DecodingConfig()

    @field_validator("model", mode="before")
    @classmethod
    def _by_architecture(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return ModelConfig.class_for(given.get("architecture")).model_validate(given)

    @model_validator(mode="after")
    def _variants_are_models(self) -> Self:
        variants = {f"hierarchy.nodes.{path}": variant for path, variant in self.hierarchy.nodes.items()}
        for origin, variant in [
            *variants.items(),
            *(("hierarchy.candidates", variant) for variant in self.hierarchy.candidates),
        ]:
            ModelConfig.checked(self.model.changed(variant), origin)
        return self

    @classmethod
    def preset(cls, name: str) -> "Config":
        """Return the defaults with a preset's settings, as in `Config.preset("best")`."""
        if name not in PRESETS:
            raise InputError(f"--preset {name}: no such preset. {suggest(name, list(PRESETS))}")
        return cls().updated(PRESETS[name], f"--preset {name}")

    def updated(self, changes: Mapping[str, Any], origin: str = "Config") -> "Config":
        """Return a copy with some settings changed, as in `config.updated({"model": {"units": 128}})`."""
        values = self.model_dump()
        for name, change in changes.items():
            section = values.get(name)
            values[name] = section | change if isinstance(section, dict) and isinstance(change, dict) else change
        if isinstance(changes.get("model"), dict):
            values["model"] = self.model.changed(changes["model"])
        return self.checked(values, origin)

    def with_toml(self, text: str, origin: str) -> "Config":
        """Return a copy with the settings of a TOML document."""
        try:
            return self.updated(tomllib.loads(text), origin)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{origin}: not valid TOML: {error}. Mend that line.") from None

    def with_assignments(self, assignments: Iterable[str]) -> "Config":
        """Return a copy with `KEY=VALUE` assignments applied; a value is TOML, or a bare word."""
        config = self
        for assignment in assignments:
            key, equals, text = (part.strip() for part in assignment.partition("="))
            if not equals:
                raise InputError(f"--set {assignment}: no value. Write KEY=VALUE, as in training.epochs=5.")
            try:
                change = tomllib.loads(f"value = {text}")["value"]
            except tomllib.TOMLDecodeError:
                change = text
            for mapping in _MAPPINGS:
                if key.startswith(f"{mapping}."):
                    key, change = mapping, attrgetter(mapping)(config) | {key.removeprefix(f"{mapping}."): change}
            for name in reversed(key.split(".")):
                change = {name: change}
            config = config.updated(change, f"--set {assignment}")
        return config


def _merged(*presets: Preset) -> Preset:
    sections = {name for preset in presets for name in preset}
    return {
        name: {key: value for preset in presets for key, value in preset.get(name, {}).items()} for name in sections
    }


_FLAT: Preset = {"hierarchy": {"branches": ()}}


# What this toolkit adds to the papers' models, switched off.
_PLAIN: Preset = {
    "data": {"plan": False, "sort_triples": False, "agreement": 0, "shortened_rows": 0},
    "model": {"checklist": False, "name_dropout": 0, "relation_dropout": 0, "label_smoothing": 0},
    "checker": {"enabled": False},
    "decoding": {"free": True, "guard": False, "missing_penalty": 0, "repeat_penalty": 0, "new_word_penalty": 0},
}


_DIVIDE_AND_CONQUER = _merged(
    _PLAIN,
    {
        "model": {"units": 256, "dropout": 0.2},
        "training": {"optimizer": "adam", "learning_rate": 1e-4, "epochs": 2000, "patience": 6, "word2vec": True},
        "hierarchy": {"branches": (3, 100), "experts": "full", "features": "concat", "vector_size": 256},
    },
    {"hierarchy": {"learning_rate": 1e-4, "epochs": 2000, "patience": 6, "min_inputs": 1, "blends": (1.0,)}},
)


_SEQ2SEQ = _merged(_DIVIDE_AND_CONQUER, {"model": {"encoder_layers": 4, "decoder_layers": 4}})


_MEM2SEQ = _merged(_DIVIDE_AND_CONQUER, {"model": {"architecture": "mem2seq"}, "data": {"context": "previous"}})


_RECORDS = _merged(
    _PLAIN,
    _FLAT,
    {"model": {"units": 600, "dropout": 0.1}, "training": {"optimizer": "adam", "learning_rate": 2e-4, "epochs": 100}},
)


PRESETS: dict[str, Preset] = {
    "patterns": {"model": {"architecture": "none"}, "checker": {"enabled": False}, "training": {"logged_inputs": 0}},
    "best": {"model": {"units": 96, "dropout": 0.2}, "training": {"effort": 2.0}, "decoding": {"plans": 8}},
    "h-seq2seq": _SEQ2SEQ,
    "h-mem2seq": _MEM2SEQ,
    "seq2seq": _merged(_SEQ2SEQ, _FLAT),
    "mem2seq": _merged(_MEM2SEQ, _FLAT),
    **{
        name: _merged(_RECORDS, {"model": {"architecture": name}}) for name in ("maxenc", "rnnenc", "selfatt", "resatt")
    },
    "transformer": {"model": {"architecture": "transformer"}},
    "template": _merged(_PLAIN, _FLAT, {"model": {"architecture": "template"}}),
}
