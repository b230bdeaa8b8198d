"""A pretrained model's files, in a folder or at one revision on Hugging Face."""

import hashlib
from pathlib import Path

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


class ModelFiles:
    """The files of the model in the folder `name`, or else of the one that has that name on Hugging Face."""

    def __init__(self, name: str) -> None:
        self.name, self._is_folder = name, Path(name).is_dir()
        self._commit: str | None = None
        self.config = self.get(CONFIG)
        if not self._is_folder:  # The other files must be of this commit, even if a new one lands meanwhile.
            self._commit = self.config.parent.name

    def refusal(self, cause: str, mend: str = f"Name a T5 such as {SUGGESTED} or google/flan-t5-base.") -> InputError:
        return InputError(f"--pretrained {self.name}: {cause}. {mend}")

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
            mend = "Ask for access on its page at huggingface.co, and then run `hf auth login` or set HF_TOKEN."
            raise self.refusal("is a gated model, to which this machine has no access", mend) from None
        except Exception as error:  # The client's errors have no common base.
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            mend = f"Check the name and the network, or name a folder with {_NEEDED}."
            raise self.refusal(f"is no folder, and its {file} could not be downloaded ({cause})", mend) from None
        return Path(found if isinstance(found, str) else file)
