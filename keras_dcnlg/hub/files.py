"""A pretrained T5's files, in a folder or on Hugging Face, and its tokenizer as a SentencePiece model."""

import base64
import hashlib
import json
from pathlib import Path
from typing import Any

from keras_dcnlg.errors import InputError

SUGGESTED = "google-t5/t5-small"
SUGGESTED_FOR = ("en", "de", "fr", "ro")  # The languages that it was trained on.
CONFIG, WEIGHTS = "config.json", "model.safetensors"
SENTENCEPIECE, TOKENIZER = "spiece.model", "tokenizer.json"
_NEEDED = f"{CONFIG}, {WEIGHTS}, and {SENTENCEPIECE} or {TOKENIZER}"
_SAVE_AGAIN = "Load it with transformers, call `save_pretrained(folder, max_shard_size='100GB')`, and name that folder."
_OTHER_WEIGHTS = {
    f"{WEIGHTS}.index.json": "its weights are sharded into several files",
    "pytorch_model.bin.index.json": "its weights are sharded, and are pickles, which can run code",
    "pytorch_model.bin": "its weights are a pickle (pytorch_model.bin), which can run code",
}
PAD, END = "<pad>", "</s>"


class ModelFiles:
    """The files of the model in the folder `name`, or else of the one that has that name on Hugging Face."""

    def __init__(self, name: str) -> None:
        self.name, self._is_folder = name, Path(name).is_dir()
        self._commit: str | None = None
        self.config = self.get(CONFIG)
        if not self._is_folder:  # The other files must be of this commit, even if a new one lands meanwhile.
            self._commit = self.config.parent.name

    def refusal(self, cause: str, advice: str = f"Name a T5 such as {SUGGESTED} or google/flan-t5-base.") -> InputError:
        return InputError(f"--pretrained {self.name}: {cause}. {advice}")

    def revision(self) -> str:
        """Return the commit on Hugging Face, or for a folder the digest of its weights."""
        if self._commit:
            return self._commit
        with self.weights().open("rb") as file:
            return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"

    def weights(self) -> Path:
        if path := self.find(WEIGHTS):
            return path
        for file, cause in _OTHER_WEIGHTS.items():
            if self.find(file, only_look=True):
                raise self.refusal(cause, _SAVE_AGAIN)
        return self.get(WEIGHTS)

    def get(self, file: str) -> Path:
        """Return a file's path on this disk. Raises `InputError` if the model lacks it."""
        if path := self.find(file):
            return path
        raise self.refusal(f"has no {file}", f"Name a model with {_NEEDED}.")

    def find(self, file: str, only_look: bool = False) -> Path | None:
        """Return a file's path on this disk, or `None` if the model lacks it. With `only_look`, nothing is fetched."""
        import huggingface_hub
        from huggingface_hub import errors

        if self._is_folder:
            return Path(self.name, file) if Path(self.name, file).is_file() else None
        try:
            found = huggingface_hub.hf_hub_download(self.name, file, revision=self._commit, dry_run=only_look)
        except errors.RemoteEntryNotFoundError:
            return None
        except errors.GatedRepoError:
            advice = "Ask for access on its page at huggingface.co, and then run `hf auth login` or set HF_TOKEN."
            raise self.refusal("is a gated model, to which this machine has no access", advice) from None
        except Exception as error:  # The client's errors have no common base.
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            advice = f"Check the name and the network, or name a folder with {_NEEDED}."
            raise self.refusal(f"is no folder, and its {file} could not be downloaded ({cause})", advice) from None
        return Path(found if isinstance(found, str) else file)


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
    """Convert the content of a `tokenizer.json` to a SentencePiece model."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

    unigram, kinds = saved["model"], ModelProto.SentencePiece
    normalisers, splitters = _steps(saved["normalizer"], "normalizers"), _steps(saved["pre_tokenizer"], "pretokenizers")
    found = {unigram["type"], *normalisers, *splitters}
    # SentencePiece tidies spaces by itself, so the steps that only do that can be ignored.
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
    return {part["type"]: part for part in step.get(key, [step])} if step else {}
