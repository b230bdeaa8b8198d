"""A T5's shape and weights as the transformers library would load them, and whether it suits the data."""

import importlib.util
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.example import values_of
from keras_dcnlg.data.requests import checked_request
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.errors import InputError
from keras_dcnlg.hub.files import CONFIG, SUGGESTED, ModelFiles, read_tokenizer
from keras_dcnlg.values.tokens import TOKEN

EMBEDDINGS, OUTPUT_LAYER = "shared.weight", "lm_head.weight"
_EXTRA = ("keras_hub", "huggingface_hub", "safetensors", "sentencepiece")
_ACTIVATIONS = {"relu": "relu", "gelu_new": "gelu_approximate"}  # By transformers' name.
_FLOATS = {"F16", "BF16", "F32", "F64"}
MOST_UNSPELT = 0.02  # A model is refused if it cannot spell a larger share of the words outside the values.
SAMPLED_INPUTS = 2000  # That share is measured on at most so many inputs.


class Pretrained(NamedTuple):
    """A T5 that is on this disk."""

    name: str
    revision: str
    backbone: dict[str, Any]  # The arguments of KerasHub's `T5Backbone`.
    scales_outputs: bool  # Whether the decoder's output is divided by the root of its width, as in the first T5.
    tokenizer: bytes  # A SentencePiece model.
    weights: Path


def has_extra() -> bool:
    return all(map(importlib.util.find_spec, _EXTRA))


def require_extra() -> None:
    """Raise `InputError` unless the extra `pretrained` is installed."""
    if not has_extra():
        raise InputError(
            "a pretrained model needs KerasHub. In the repository, run: pip install '.[pretrained]'. "
            "A run that has one also opens without it, with --small."
        )


def fetch(name: str) -> Pretrained:
    """Return the model in the folder `name`, or else download it. Raises `InputError` if it cannot be used."""
    require_extra()
    files = ModelFiles(name)
    try:  # The settings come first, so that no weights are downloaded in vain.
        config = json.loads(files.config.read_bytes())
        backbone = _backbone_arguments(config, files)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise files.refusal(f"its {CONFIG} cannot be read ({type(error).__name__}: {error})") from None
    tokenizer, says_tied = read_tokenizer(files, config), config.get("tie_word_embeddings", True)
    # transformers 5 calls every T5 tied, and gives the scaling a setting of its own.
    backbone["tie_embedding_weights"] = not _has_own_output_layer(files) and says_tied
    scales_outputs = config.get("scale_decoder_outputs", says_tied)
    return Pretrained(name, files.revision(), backbone, scales_outputs, tokenizer, files.weights())


def _has_own_output_layer(files: ModelFiles) -> bool:
    """Return whether the weights have an output layer that differs from the embeddings."""
    import ml_dtypes  # noqa: F401  It gives NumPy bfloat16.
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(files.weights(), "numpy") as file:
            names = set(file.keys())
            if others := {file.get_slice(name).get_dtype() for name in names} - _FLOATS:
                cause = f"its weights are quantised to {min(others)}"
                raise files.refusal(cause, "Name the model that they came from.")
            if not {EMBEDDINGS, OUTPUT_LAYER} <= names:
                return False
            return file.get_tensor(OUTPUT_LAYER).tobytes() != file.get_tensor(EMBEDDINGS).tobytes()
    except SafetensorError as error:
        raise files.refusal(f"its weights are damaged ({error})", "Fetch them again.") from None


def _backbone_arguments(config: dict[str, Any], files: ModelFiles) -> dict[str, Any]:
    if config["model_type"] != "t5":
        raise files.refusal(f"is a model of the type '{config['model_type']}'")
    layers, feed_forward = config["num_layers"], config.get("feed_forward_proj", "relu")
    fixed = {"num_decoder_layers": layers, "relative_attention_num_buckets": 32, "relative_attention_max_distance": 128}
    for key, value in fixed.items():
        if (config.get(key) or value) != value:
            raise files.refusal(f"has {key}={config[key]}, and KerasHub's T5 needs {value}")
    usual = "gelu_new" if feed_forward == "gated-gelu" else feed_forward.removeprefix("gated-")
    if (activation := config.get("dense_act_fn", usual)) not in _ACTIVATIONS:
        raise files.refusal(f"has the activation {activation}, which is not supported")
    return {
        "vocabulary_size": config["vocab_size"],
        "num_layers": layers,
        "num_heads": config["num_heads"],
        "hidden_dim": config["d_model"],
        "intermediate_dim": config["d_ff"],
        "key_value_dim": config["d_kv"],
        "activation": _ACTIVATIONS[activation],
        "use_gated_activation": config.get("is_gated_act", feed_forward.startswith("gated")),
        "layer_norm_epsilon": config.get("layer_norm_epsilon", 1e-6),
    }


def check_teaching(config: Config, examples: Sequence[Example], unlabelled: Sequence[Example]) -> None:
    """Fetch the run's pretrained model, if it has one, and raise `InputError` if it cannot teach from this data."""
    if config.pretrained.name is None:
        if unlabelled:
            raise InputError(f"--unlabelled: only a pretrained root can use such inputs. Add --pretrained {SUGGESTED}.")
        return
    for index, example in enumerate(unlabelled):
        checked_request(example, config.data, index)
    check_spelling(fetch(config.pretrained.name), examples)


def check_spelling(model: Pretrained, examples: Sequence[Example]) -> None:
    """Raise `InputError` if the model lacks letters that the references need outside their values."""
    import sentencepiece

    tokenizer = sentencepiece.SentencePieceProcessor(model_proto=model.tokenizer)

    def is_spelt(word: str) -> bool:
        return not any(tokenizer.is_unknown(piece) or tokenizer.is_byte(piece) for piece in tokenizer.encode(word))

    words = Counter[str]()
    for example in evenly_spaced(examples, SAMPLED_INPUTS):
        given = set("".join(values_of(example.triples)).lower())
        found = (token[0] for text in example.references for token in TOKEN.finditer(text))
        words.update(word for word in found if not set(word.lower()) <= given)
    unspelt = Counter({word: count for word, count in words.items() if not is_spelt(word)})
    if unspelt.total() > MOST_UNSPELT * words.total():
        raise InputError(
            f"--pretrained {model.name}: cannot spell {unspelt.total() / words.total():.0%} of the texts' words, such "
            f"as {', '.join(repr(word) for word, _ in unspelt.most_common(3))}. Name a T5 for their language, or "
            "leave --pretrained out."
        )
