"""A T5's tokenizer as a SentencePiece model, which is the form that the export's ops take."""

import base64
import json
from typing import Any

from keras_dcnlg.hub.files import SENTENCEPIECE, TOKENIZER, ModelFiles

PAD, END = "<pad>", "</s>"


def read_tokenizer(files: ModelFiles, config: dict[str, Any]) -> bytes:
    """Return the model's own SentencePiece model, or one made from the `tokenizer.json` that transformers 5 saves."""
    import sentencepiece

    path = files.find(SENTENCEPIECE) or files.get(TOKENIZER)
    try:
        model = path.read_bytes()
        model = _as_sentencepiece(json.loads(model), files) if path.name == TOKENIZER else model
        tokenizer = sentencepiece.SentencePieceProcessor(model_proto=model)
        size, ids = tokenizer.vocab_size(), (tokenizer.pad_id(), tokenizer.eos_id())
    except (RuntimeError, json.JSONDecodeError, UnicodeError, LookupError, TypeError):
        raise files.refusal(f"its {path.name} is damaged", "Fetch it again.") from None
    if not size or size > config["vocab_size"]:
        raise files.refusal(f"its {path.name} has {size:,} subwords, but its weights are for {config['vocab_size']:,}")
    if ids != (expected := (config.get("decoder_start_token_id") or 0, config.get("eos_token_id", 1))):
        raise files.refusal(f"its {path.name} starts and ends a text with the ids {ids}, but its model with {expected}")
    return model


def _as_sentencepiece(saved: dict[str, Any], files: ModelFiles) -> bytes:
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    unigram, kinds = saved["model"], ModelProto.SentencePiece
    normalisers, splitters = _steps(saved["normalizer"], "normalizers"), _steps(saved["pre_tokenizer"], "pretokenizers")
    found = {unigram["type"], *normalisers, *splitters}
    # The steps that only tidy spaces have their like in SentencePiece.
    if others := found - {"Unigram", "Precompiled", "Metaspace", "WhitespaceSplit", "Strip", "Replace"}:
        raise files.refusal(f"its {TOKENIZER} uses {', '.join(sorted(others))}, which T5's own does not")
    model, has_bytes = ModelProto(), bool(unigram.get("byte_fallback"))
    for number, (piece, score) in enumerate(unigram["vocab"]):
        is_byte = has_bytes and len(piece) == len("<0x00>") and piece.startswith("<0x")
        is_control = piece in (PAD, END) or piece.startswith("<extra_id_")
        kind = kinds.BYTE if is_byte else kinds.CONTROL if is_control else kinds.NORMAL
        model.pieces.add(piece=piece, score=score, type=kinds.UNKNOWN if number == unigram["unk_id"] else kind)
    model.trainer_spec.byte_fallback = has_bytes
    model.normalizer_spec.add_dummy_prefix = splitters["Metaspace"].get("prepend_scheme") != "never"
    if characters := normalisers.get("Precompiled", {}).get("precompiled_charsmap"):
        model.normalizer_spec.precompiled_charsmap = base64.b64decode(characters)
    return bytes(model.SerializeToString())


def _steps(step: dict[str, Any] | None, key: str) -> dict[str, dict[str, Any]]:
    """Return the steps of a sequence, or a lone step, by their type."""
    return {one["type"]: one for one in step.get(key, [step])} if step else {}
