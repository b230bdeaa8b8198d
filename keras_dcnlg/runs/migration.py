"""Bring what an earlier release saved up to date, as it is loaded. No other file knows of an earlier format.

Format 1 had no language, no kinds of column and no dtype policy. Format 2 did not number its `.keras` files, had no
patterns, and kept its licences in three tables.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from keras_dcnlg.config import Config
from keras_dcnlg.errors import InputError
from keras_dcnlg.language import Language, detect_language, get_language
from keras_dcnlg.values.cells import Column, Table
from keras_dcnlg.values.tokens import GLUE

FORMAT = 3
_REMOVED_SETTINGS = {
    "decoding": ("rewrite_doubt", "max_doubt_if_new"),
    "pretrained": ("beam",),
    "hierarchy": ("batch_size",),
}
_ENGLISH_WORDS = {"the", "and", "from", "with", "has", "he", "she", "it"}


def current_preprocessor(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Return a saved `Preprocessor`'s config as this release writes it."""
    if (format := saved.get("format", 0)) > FORMAT:
        raise InputError(f"the model has format {format}, newer than this version's {FORMAT}. Upgrade keras-dcnlg.")
    if format == FORMAT:
        return dict(saved)
    vocabulary, columns = json.loads(saved["vocabulary"]), saved["settings"]["columns"]
    vocabulary.setdefault("planner_reads_categories", vocabulary.get("table") is not None)
    for owner in (vocabulary, *vocabulary.get("amendments", {}).values()):
        owner["licences"] = owner.pop("wording")
    for name, mark in (("wording_of_subjects", "\t"), ("wording_of_cell_words", "\n")):
        vocabulary["licences"] |= {mark + key: words for key, words in vocabulary.pop(name, {}).items()}
    if vocabulary.get("language_tag") is None:  # Format 1, also where format 2 has saved it again.
        language = _language_of(vocabulary["words"])
        vocabulary |= {"language_tag": language.tag, "has_language_rules": bool(language.code)}
        if columns:  # Its model learnt from the cells as they stood, which is how the kind "name" reads them.
            kinds = {relation: Column(kind="name") for relation in vocabulary["relations"]}
            vocabulary["table"] = Table(columns=kinds).model_dump()
    return {**saved, "format": FORMAT, "vocabulary": json.dumps(vocabulary)}


def current_arguments(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Return a saved generator's arguments as this release writes them."""
    arguments = {"dtype": "float32", **saved}
    if arguments.get("architecture") == "t5" and (t5 := arguments.get("saved")):
        arguments["saved"] = {"scales_outputs": t5["backbone"]["tie_embedding_weights"], "revision": "", **t5}
    return arguments


def current_compile_config(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a model was compiled with. Format 1 let it name a loss and metrics, and never used them."""
    return {**saved, **dict.fromkeys(("loss", "loss_weights", "metrics", "weighted_metrics"))}


def current_settings(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Return a run's settings as this release writes them. In format 2, `rewrites` was a count."""
    settings = dict(saved)
    for section, names in _REMOVED_SETTINGS.items():
        if section in saved:
            settings[section] = {name: value for name, value in saved[section].items() if name not in names}
    settings["decoding"]["rewrites"] = bool(settings["decoding"].get("rewrites", True))
    return settings


def current_request(saved: Mapping[str, Any]) -> dict[str, Any]:
    """Return the record of what training was asked for, with the default for all that its release lacked."""
    settings = Config().model_dump(mode="json")
    for name, section in current_settings(saved["settings"]).items():
        settings[name] = settings.get(name, {}) | section if isinstance(section, dict) else section
    no_inputs = {"inputs": 0, "sha256": hashlib.sha256().hexdigest()}
    return {"unlabelled data": no_inputs, **saved, "settings": settings}


def is_owed_patterns(manifest: Mapping[str, Any], examples: str, marks_of_training: Iterable[str]) -> bool:
    """Return whether a run is one for which `train` would now learn patterns, and keeps the `examples` to learn from.

    A run from a user's own `fit` has none of the parts in `marks_of_training`, and the papers' presets have no guard.
    """
    settings, parts = manifest["config"], manifest["sha256"]
    is_trained = settings["decoding"].get("guard", True) and any(name in parts for name in marks_of_training)
    return bool(manifest["format"] < FORMAT and examples in parts and is_trained)


def _language_of(words: list[str]) -> Language:
    """Return the language of a vocabulary. Format 1 assumed English, so two common English words are enough."""
    bare = [word.strip(GLUE) for word in words]
    return get_language("en") if len(_ENGLISH_WORDS & set(bare)) > 1 else detect_language(bare)
