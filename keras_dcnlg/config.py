"""Typed settings. `docs/reference.md` explains each one."""

import tomllib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from keras_dcnlg.errors import InputError, suggest
from keras_dcnlg.presets import PRESETS

Count = Annotated[int, Field(ge=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Penalty = Annotated[float, Field(ge=0)]
Architecture = Literal[
    "seq2seq", "mem2seq", "transformer", "maxenc", "rnnenc", "selfatt", "resatt", "linkatt", "template"
]

# The `model` settings in which a node differs from the root. A name stands for that architecture.
Variant = Annotated[dict[str, Any], BeforeValidator(lambda one: {"architecture": one} if isinstance(one, str) else one)]
_NODES = "hierarchy.nodes"


class Settings(BaseModel):
    """A group of settings that refuses unknown names and wrong values."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def checked(cls, values: Mapping[str, Any], origin: str) -> Self:
        """Validate `values`; an error starts with `origin`, the place they came from."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
        key = ".".join(part for part in problem["loc"] if isinstance(part, str))
        if problem["type"] == "extra_forbidden":
            if isinstance(problem["input"], dict) and problem["input"]:
                key += f".{next(iter(problem['input']))}"
            same_name = [known for known in cls.names() if known.endswith(f".{key.rpartition('.')[2]}")]
            raise InputError(f"{origin}: unknown setting '{key}'. {suggest(key, same_name or cls.names())}")
        rule = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if problem["type"] == "value_error" and isinstance(problem["input"], dict):  # A rule for several settings.
            raise InputError(f"{origin}: {rule}")
        raise InputError(f"{origin}: setting '{key}' {rule}. Received: {problem['input']!r}.")

    @classmethod
    def names(cls) -> list[str]:
        """The dotted name of every setting."""
        names: list[str] = []
        for name, field in cls.model_fields.items():
            nested = isinstance(field.default, Settings)
            names += [f"{name}.{key}" for key in field.default.names()] if nested else [name]
        return names


class Columns(Settings):
    """How the rows of a table became triples. A run keeps this, so that new rows are read the same way."""

    subject: str
    text: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    relations: tuple[str, ...] = ()  # The other columns, spelt as their relations are.


class DataConfig(Settings):
    columns: Columns | None = None
    max_words: Count = 120
    max_triples: Count = 1000
    max_request_bytes: Count = 1_000_000
    min_count: Count = 3
    max_vocabulary: Count = 20_000
    shard_size: Count = 1_500_000
    sort_triples: bool = True
    plan: bool = True
    context: Literal["nearest", "previous"] = "nearest"
    context_size: Annotated[int, Field(ge=0)] = 2
    agreement: Penalty = 18.0
    shortened_rows: Annotated[float, Field(ge=0, le=10)] = 1.0
    dev_share: Annotated[float, Field(gt=0, lt=1)] = 0.1


class ModelConfig(Settings):
    architecture: Architecture = "seq2seq"
    units: Annotated[int, Field(ge=2, multiple_of=2)] = 64
    encoder_layers: Count | None = None
    decoder_layers: Count | None = None
    heads: Count = 4
    window: Annotated[int, Field(ge=2, multiple_of=2)] = 10
    hops: Count = 3
    max_exemplars: Count = 20_000
    checklist: bool = True
    adapter_rank: Count = 16
    dropout: Rate = 0.15
    name_dropout: Rate = 0.3
    relation_dropout: Rate = 0.2
    label_smoothing: Rate = 0.1

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.architecture in ("transformer", "selfatt", "resatt", "linkatt") and self.units % self.heads:
            raise ValueError(f"model.units ({self.units}) should be a multiple of model.heads ({self.heads}).")
        if self.architecture == "linkatt" and self.heads % 2:
            raise ValueError(f"model.heads ({self.heads}) should be even: half are for entities, half for fields.")
        return self


class TrainingConfig(Settings):
    effort: Positive = 1.0
    epochs: Count | None = None
    batch_size: Count | None = None
    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: Positive = 1e-2
    word2vec: bool = False
    mixed_precision: bool = False
    patience: Count = 6
    logged_inputs: Annotated[int, Field(ge=0)] = 128


class HierarchyConfig(Settings):
    branches: tuple[Count, ...] | None = None
    nodes: dict[str, Variant] = {}
    candidates: tuple[Variant, ...] = ()
    experts: Literal["subset", "full"] = "subset"
    features: Literal["mean", "concat"] = "mean"
    vector_size: Count = 32
    epochs: Count | None = None
    patience: Count = 1
    batch_size: Count = 32
    learning_rate: Positive | None = None
    min_inputs: Count = 5
    blends: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(default=(0.5, 1.0), min_length=1)

    @field_validator("branches")
    @classmethod
    def _levels_widen(cls, branches: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if branches and list(branches) != sorted(branches):
            raise ValueError("should count all the nodes of each level, so it cannot shrink, as in [3, 100]")
        return branches


class DecodingConfig(Settings):
    beam: Count = 5
    plans: Count = 1
    shortlist: Annotated[int, Field(ge=64)] = 256
    max_tokens: Count | None = None
    break_bias: float = 0.8
    missing_penalty: Penalty = 10.0
    repeat_penalty: Penalty = 4.0
    new_word_penalty: Penalty = 4.0
    temperature: Positive = 0.8
    guard: bool = True
    require: tuple[str, ...] = ()
    verbatim: tuple[str, ...] = ()


class Config(Settings):
    """Every setting of a run. `None` stands for "choose to suit the data"."""

    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    data: DataConfig = DataConfig()
    model: ModelConfig = ModelConfig()
    training: TrainingConfig = TrainingConfig()
    hierarchy: HierarchyConfig = HierarchyConfig()
    decoding: DecodingConfig = DecodingConfig()

    @model_validator(mode="after")
    def _variants_are_models(self) -> Self:
        variants = {f"hierarchy.nodes.{path}": variant for path, variant in self.hierarchy.nodes.items()}
        for origin, variant in [
            *variants.items(),
            *(("hierarchy.candidates", one) for one in self.hierarchy.candidates),
        ]:
            ModelConfig.checked(self.model.model_dump() | variant, origin)
        return self

    @classmethod
    def preset(cls, name: str) -> "Config":
        """The defaults with a preset's settings, as in `Config.preset("best")`."""
        if name not in PRESETS:
            raise InputError(f"--preset {name}: no such preset. {suggest(name, list(PRESETS))}")
        return cls().updated(PRESETS[name], f"--preset {name}")

    def updated(self, changes: Mapping[str, Any], origin: str = "Config") -> "Config":
        """A copy with some settings changed, as in `config.updated({"model": {"units": 128}})`."""
        values = self.model_dump()
        for name, change in changes.items():
            section = values.get(name)
            values[name] = section | change if isinstance(section, dict) and isinstance(change, dict) else change
        return self.checked(values, origin)

    def with_toml(self, text: str, origin: str) -> "Config":
        """A copy with the settings of a TOML document."""
        try:
            return self.updated(tomllib.loads(text), origin)
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{origin}: not valid TOML: {error}. Mend that line.") from None

    def with_assignments(self, assignments: Iterable[str]) -> "Config":
        """A copy with `KEY=VALUE` assignments applied; a value is TOML, or a bare word."""
        config = self
        for assignment in assignments:
            key, equals, text = (part.strip() for part in assignment.partition("="))
            if not equals:
                raise InputError(f"--set {assignment}: no value. Write KEY=VALUE, as in training.epochs=5.")
            try:
                change = tomllib.loads(f"value = {text}")["value"]
            except tomllib.TOMLDecodeError:
                change = text
            if key.startswith(f"{_NODES}."):  # A path has dots of its own, and the other nodes keep their models.
                key, change = _NODES, config.hierarchy.nodes | {key.removeprefix(f"{_NODES}."): change}
            for name in reversed(key.split(".")):
                change = {name: change}
            config = config.updated(change, f"--set {assignment}")
        return config
