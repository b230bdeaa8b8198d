"""Named sets of settings. All but `patterns`, `best` and `transformer` are a paper's."""

from typing import Any

Preset = dict[str, dict[str, Any]]


def _merged(*presets: Preset) -> Preset:
    sections = {name for preset in presets for name in preset}
    return {name: {key: one for preset in presets for key, one in preset.get(name, {}).items()} for name in sections}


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
