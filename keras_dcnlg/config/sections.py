"""The sections of the settings. `docs/settings.md` is generated from the descriptions here."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from keras_dcnlg.config.base import Count, Penalty, Positive, Settings, setting
from keras_dcnlg.config.wording import Wording
from keras_dcnlg.errors import InputError
from keras_dcnlg.language.base import get_language
from keras_dcnlg.values.cells import Kind

# The `model` settings in which a node differs from the root. A name stands for that architecture.
Variant = Annotated[
    dict[str, Any], BeforeValidator(lambda given: {"architecture": given} if isinstance(given, str) else given)
]


class Columns(Settings):
    """How the rows of a table became triples. A run keeps this, so that new rows are read the same way."""

    subject: str | None  # `None` if the rows have none.
    text: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    relations: tuple[str, ...] = ()  # The other columns, spelt as their relations are.
    headers: tuple[str, ...] = ()  # The names of those whose capitals matter, such as "Power (MW)".


class DataConfig(Settings):
    """How examples are read and prepared. `Preprocessor` takes these as keywords."""

    columns: Columns | None = setting(
        None, "How a table was read. Training sets it from `--subject`, `--text` and `--ignore`."
    )
    kinds: dict[str, Kind] = setting(
        {}, "By column, the kind to use in place of the inferred one, as `--kind` sets it."
    )
    language: str | None = setting(
        None, "The tag of the texts' language, as `--language` sets it. By default it is detected."
    )
    max_words: Count = setting(120, "A longer reference is cut at a sentence end.")
    max_triples: Count = setting(1000, "The most triples in an input.")
    max_request_bytes: Count = setting(1_000_000, "The most bytes in an input.")
    min_count: Count = setting(
        3, "Rarer words and values get no embedding. With under 200 references, every word is kept."
    )
    max_vocabulary: Count = setting(20_000, "The most words, values or relations that get an id.")
    shard_size: Count = setting(1_500_000, "How much of a large corpus is in memory at once, in triples and words.")
    sort_triples: bool = setting(True, "Whether triples are sorted, so that their order in an input does not matter.")
    plan: bool = setting(True, "Whether a planner chooses and orders the facts. Without one, every fact is to be said.")
    order: Literal["planner", "decoder"] | None = setting(
        None,
        "Which of the two orders the planned facts and breaks the sentences. "
        "By default it is the decoder for a table, and the planner for triples.",
    )
    context: Literal["nearest", "previous"] = setting(
        "nearest", "What Mem2Seq reads beside the input: the `nearest` training pairs, or the `previous` inputs."
    )
    context_size: Annotated[int, Field(ge=0)] = setting(2, "How many other inputs, with their texts, Mem2Seq reads.")
    agreement: Penalty = setting(
        18.0,
        "How strongly training prefers references that are like their input's others. At 0, all count alike.",
    )
    shortened_rows: Annotated[float, Field(ge=0, le=10)] = setting(
        1.0, "How many copies with some cells emptied, and with other flags, are added for each row of a table."
    )
    dev_share: Annotated[float, Field(gt=0, lt=1)] = setting(
        0.1, "The share of inputs, up to 5,000, that is held out when there is no dev data."
    )

    @property
    def plans_order(self) -> bool:
        """Whether a pointer model is given its facts in the order in which to say them."""
        return self.plan and self.order != "decoder"

    @field_validator("language")
    @classmethod
    def _is_known(cls, tag: str | None) -> str | None:
        try:
            return tag and get_language(tag).tag
        except InputError:
            raise ValueError("should be a language tag, such as en, de or pt-BR") from None


class TrainingConfig(Settings):
    """How the root is trained."""

    effort: Positive = setting(1.0, "Multiplies the root's default number of epochs.")
    epochs: Count | None = setting(
        None,
        "The root's epochs, and a cap on every other node's. By default, "
        "as many as a fixed budget of work allows: from 3 to 15, fewer with shortened rows, and more on tiny data.",
    )
    batch_size: Count | None = setting(None, "The pairs in a batch. By default from 8 to 64, as suits the data.")
    optimizer: Literal["muon", "adam"] = setting(
        "muon", "The root's optimizer: `muon`, with a warm-up and a cosine decay, or `adam`, at a constant rate."
    )
    learning_rate: Positive = setting(1e-2, "The root's learning rate at its peak.")
    word2vec: bool = setting(False, "Whether the embeddings of values and relations start from their Word2Vec vectors.")
    mixed_precision: bool = setting(False, "Whether the root trains under Keras's `mixed_bfloat16` policy.")
    patience: Count = setting(
        6, "The root stops after so many epochs, and at least 200 steps, without a better dev loss."
    )
    logged_inputs: Annotated[int, Field(ge=0)] = setting(
        128, "How many dev inputs each node writes texts for, to show in TensorBoard."
    )


class HierarchyConfig(Settings):
    """How the tree of experts is grown. `HierarchyBuilder` takes these as keywords."""

    branches: tuple[Count, ...] | None = setting(
        None,
        "The number of nodes on each level; `[]` is flat. By default, "
        "3 children and a leaf for every 400 inputs (6 to 100 leaves), or flat below 100 inputs.",
    )
    nodes: dict[str, Variant] = setting({}, "By path, a node's own architecture or `model` settings.")
    candidates: tuple[Variant, ...] = setting(
        (), "Architectures or `model` settings that the other nodes try beside their parent's."
    )
    experts: Literal["subset", "full"] = setting(
        "subset", "Whether an expert owns a small `subset` of the weights, or is a `full` clone."
    )
    features: Literal["mean", "concat"] = setting(
        "mean", "What is clustered: the `mean` of an input's Word2Vec vectors, or with `concat` all of them end to end."
    )
    vector_size: Count = setting(32, "The width of the Word2Vec vectors.")
    epochs: Count | None = setting(
        None, "The most epochs for an expert. By default 4, or fewer where an epoch is costly."
    )
    patience: Count = setting(1, "An expert stops after so many epochs without a better dev loss.")
    learning_rate: Positive | None = setting(
        None, "An expert's learning rate. By default 0.002 for `subset`, and 0.0005 for `full`."
    )
    min_inputs: Count = setting(5, "A cluster with fewer inputs keeps its parent's weights.")
    blends: Annotated[tuple[Annotated[float, Field(gt=0, le=1)], ...], Field(min_length=1)] = setting(
        (0.5, 1.0), "The shares of a tuned child, in a mix with its parent, that are tried on dev beside 0."
    )

    @field_validator("branches")
    @classmethod
    def _levels_widen(cls, branches: tuple[int, ...] | None) -> tuple[int, ...] | None:
        if branches and list(branches) != sorted(branches):
            raise ValueError("should count all the nodes of each level, so it cannot shrink, as in [3, 100]")
        return branches


class PretrainedConfig(Settings):
    """How a pretrained root is tuned, and how it teaches the small models."""

    name: str | None = setting(None, "A T5's Hugging Face name or folder, as `--pretrained` sets it.")
    epochs: Positive | None = setting(
        None, "Its passes over the training pairs. By default 8, or fewer where that would be over 10,000 pairs."
    )
    batch_size: Count = setting(8, "The pairs in a batch.")
    learning_rate: Positive = setting(5e-4, "Adam's learning rate at its peak.")
    facts: Annotated[int, Field(ge=0)] = setting(
        5000, "Recombined inputs are added until the labelled and unlabelled ones, with them, have so many facts."
    )


class CheckerConfig(Settings):
    """How the checker, which reads each text back, is trained."""

    enabled: bool = setting(True, "Whether `train` adds a checker. Without one, a review tells only of missing values.")
    texts: Count | None = setting(
        None,
        "How many true and spoilt texts it trains on. By default 20 for each reference and at least 8,000, "
        "up to a budget of work.",
    )
    units: Count = setting(48, "The width of its embeddings, and of its LSTM in each direction.")


class DecodingConfig(Settings):
    """How texts are searched for. These can change after training, with `--set` or `Ensemble.with_decoding`."""

    free: bool = setting(False, "Whether networks write a table's texts word by word, in place of its patterns.")
    approved: bool = setting(False, "Whether only the patterns that the wording file approves are used.")
    beam: Count = setting(5, "The width of the beam; 1 is greedy search.")
    plans: Count = setting(1, "How many plans are written for each input, of which the best text is kept.")
    shortlist: Annotated[int, Field(ge=64)] = setting(
        256, "How many words search scores for an input. Mem2Seq and templates score all."
    )
    max_tokens: Count | None = setting(
        None, "A longer text is `truncated`. A value is one token. By default, there is room for the longest reference."
    )
    break_bias: float = setting(0.8, "The planner's bonus, in nats, for starting a new sentence.")
    missing_penalty: Penalty = setting(10.0, "The cost, in nats, of each planned value that a text lacks.")
    repeat_penalty: Penalty = setting(4.0, "The cost of each mention of a value beyond those in the plan.")
    new_word_penalty: Penalty = setting(
        4.0, "The cost of leaving out a word of a new relation. It is less for known words and long relations."
    )
    temperature: Positive = setting(0.8, "The temperature for sampling.")
    block_repeats: bool = setting(
        True, "Whether a text may not repeat a word at once, nor four tokens with no new value between them."
    )
    guard: bool = setting(True, "Whether names, numbers and other words that the input does not license are banned.")
    max_doubt: Annotated[float, Field(gt=0, lt=1)] = setting(
        0.5, "A fault is reported if the checker gives it a higher probability. A lower value flags more texts."
    )
    rewrites: bool = setting(True, "Whether patterns take the place of the sentences that the checker rejects.")
    require: tuple[str, ...] = setting((), "Columns or relations that every text must say, as `--require` sets them.")
    verbatim: tuple[str, ...] = setting(
        (), "Columns or relations to write exactly as given, as `--verbatim` sets them."
    )
    only: tuple[str, ...] = setting((), "The only columns or relations to say, as `--only` sets them.")
    max_words: Count | None = setting(None, "The most words in a text, as `--max-words` sets it.")
    wording: Wording | None = setting(None, "The rules that `--wording` and `update` have set.")
