"""Check, before any training, that a pretrained model suits the data."""

from collections import Counter
from collections.abc import Sequence

from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.example import values_of
from keras_dcnlg.data.requests import checked_request
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.errors import InputError
from keras_dcnlg.hub.files import SUGGESTED
from keras_dcnlg.hub.model import Pretrained, fetch
from keras_dcnlg.rules.tokens import TOKEN

MOST_UNSPELT = 0.02  # The share of the texts' own words.
SAMPLED_INPUTS = 2000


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
        return not any(tokenizer.is_unknown(one) or tokenizer.is_byte(one) for one in tokenizer.encode(word))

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
