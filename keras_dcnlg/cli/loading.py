"""Open a run under a command's flags, and generate from it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.options import DecodingFlags, Reader, naming_lines_of, say
from keras_dcnlg.startup import load_tensorflow

if TYPE_CHECKING:
    from keras_dcnlg import Ensemble, Example, Generation

MANY_INPUTS = 500  # Fewer are answered before progress is worth showing.
AS_TRAINED = DecodingFlags()


class SavedRun:
    """A run folder under a command's flags. Both are checked at once, but TensorFlow waits until `load`.

    Attributes:
        config: The run's settings, with the flags applied.
        parts: The names of the run's files.
    """

    def __init__(self, folder: Path, reader: Reader, decoding: DecodingFlags = AS_TRAINED) -> None:
        from keras_dcnlg import runs

        config, self.parts = runs.verify(folder)
        self.config = decoding.applied(config, reader)
        self._folder, self._reader, self._wording_file = folder, reader, decoding.wording

    def read(self, data: str) -> "list[Example]":
        """Return the examples in DATA, read as the run's training data was."""
        return self._reader.read(data, self.config.data)

    def load(self, examples: "Sequence[Example]" = (), small: bool = False, generates: bool = False) -> "Ensemble":
        """Return the ensemble, once the examples are known to be within its limits.

        If it `generates`, it takes its traced graph from the user's cache.
        """
        from keras_dcnlg import runs
        from keras_dcnlg.data.requests import checked_request
        from keras_dcnlg.hub import require_extra

        manifest = runs.path_of(self._folder, runs.MANIFEST).read_bytes()  # The run may be replaced while it loads.
        if is_large := runs.PRETRAINED_MODEL in self.parts and not small:
            require_extra()
        for index, example in enumerate(examples):
            checked_request(example, self.config.data, index)
        load_tensorflow(is_large)
        ensemble = dcnlg.load(self._folder, small=small)
        if self.config.decoding != ensemble.config.decoding:
            with naming_lines_of(self._wording_file):
                ensemble = ensemble.replace(config=self.config)
        if generates:
            ensemble.use_cached_graph(manifest)
        return ensemble

    def generate(
        self, examples: "Sequence[Example]", small: bool = False, show_progress: bool = True, **options: Any
    ) -> "Iterator[Generation]":
        """Yield the results of `Ensemble.stream`, and then say how many are approved, cut short or in doubt."""
        from keras_dcnlg.display import Progress

        ensemble, truncated, doubted = self.load(examples, small, generates=True), 0, 0
        from keras_dcnlg.ensemble.results import Approvals  # It imports TensorFlow, which `load` has set up.

        approvals = Approvals()
        with Progress("Generating", len(examples), show_progress and len(examples) >= MANY_INPUTS) as progress:
            for result in ensemble.stream(examples, **options):
                # A totals row has no expert. With no checker, a network's text has not been checked.
                is_checked = result.expert and (ensemble.reviewer or result.patterns or not result.text)
                doubted += bool(is_checked and result.faults)
                truncated += result.truncated
                approvals.count(result)
                yield result
                progress.advance()
        decoding = self.config.decoding
        patterns = decoding.wording.patterns if decoding.wording else ()
        if decoding.approved or any(pattern.status == "approved" for pattern in patterns):
            say(str(approvals))
        if truncated:
            say(f"warning: {truncated:,} of the texts hit the length limit (decoding.max_tokens); --json marks them.")
        if doubted:
            say(f"warning: {doubted:,} of the texts did not pass the check; `generate --json` gives each one's review.")


def fill_cache(ensemble: "Ensemble", run: Path) -> None:
    """Cache the graph of an ensemble that has just been saved, so that the first `generate` starts at once."""
    from keras_dcnlg import runs

    ensemble.use_cached_graph(runs.path_of(run, runs.MANIFEST).read_bytes())
