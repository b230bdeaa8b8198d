"""Open a run under a command's flags, and generate from it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.options import Reader, naming_lines_of, say, split_names, with_wording_file
from keras_dcnlg.startup import load_tensorflow

if TYPE_CHECKING:
    from keras_dcnlg import Config, Ensemble, Example, Generation

MANY_INPUTS = 500  # Fewer are answered before progress is worth showing.


class Changes(NamedTuple):
    """The flags that change how a trained run writes."""

    assignments: Sequence[str] = ()
    only: list[str] | None = None
    max_words: int | None = None
    wording: Path | None = None
    small: bool = False
    free: bool = False
    approved: bool = False

    def applied(self, config: "Config", reader: Reader) -> "Config":
        for assignment in self.assignments:
            config = config.with_assignments([assignment])
            if not assignment.strip().startswith("decoding"):
                raise dcnlg.InputError(f"--set {assignment}: was fixed in training. Only decoding.* can change now.")
        limits = {
            "only": split_names(self.only),
            "max_words": self.max_words,
            "free": self.free,
            "approved": self.approved,
        }
        decoding = reader.decoding(config) | {name: given for name, given in limits.items() if given}
        return with_wording_file(config.updated({"decoding": decoding}), self.wording)


AS_TRAINED = Changes()


def load_for(
    run: Path, examples: "Sequence[Example]", reader: Reader, changes: Changes = AS_TRAINED, generates: bool = False
) -> "Ensemble":
    """Return the run, with the flags' decoding settings. The examples are checked first, before TensorFlow loads."""
    from keras_dcnlg import runs
    from keras_dcnlg.data.requests import checked_request
    from keras_dcnlg.hub import require_extra

    config, parts = runs.verify(run)
    manifest = runs.path_of(run, runs.MANIFEST).read_bytes()  # Now, as the run may be replaced while it loads.
    if is_large := runs.PRETRAINED_MODEL in parts and not changes.small:
        require_extra()
    config = changes.applied(config, reader)
    for index, example in enumerate(examples):
        checked_request(example, config.data, index)
    load_tensorflow(is_large)
    ensemble = dcnlg.load(run, small=changes.small)
    with naming_lines_of(changes.wording):
        ensemble = ensemble if config.decoding == ensemble.config.decoding else ensemble.replace(config=config)
    if generates:
        from keras_dcnlg.ensemble.ensemble import use_cache

        use_cache(ensemble, manifest)
    return ensemble


def fill_cache(ensemble: "Ensemble", run: Path) -> None:
    """Keep the graph of an ensemble that has just been saved, so that the first `generate` starts at once."""
    from keras_dcnlg import runs
    from keras_dcnlg.ensemble.ensemble import use_cache

    use_cache(ensemble, runs.path_of(run, runs.MANIFEST).read_bytes())


def generate_from(
    run: Path,
    examples: "Sequence[Example]",
    reader: Reader,
    show_progress: bool = True,
    changes: Changes = AS_TRAINED,
    **options: Any,
) -> "Iterator[Generation]":
    """Yield each example's result, as it comes. All are checked before the first is answered."""
    from keras_dcnlg.display import Progress
    from keras_dcnlg.ensemble.results import Approvals

    ensemble, truncated, doubted = load_for(run, examples, reader, changes, generates=True), 0, 0
    approvals = Approvals()
    with Progress("Generating", len(examples), show_progress and len(examples) >= MANY_INPUTS) as progress:
        for result in ensemble.stream(examples, **options):
            truncated += result.truncated
            doubted += bool(
                result.faults and result.expert and (ensemble.reviewer or result.patterns or not result.text)
            )
            approvals.count(result)
            yield result
            progress.advance()
    wording = ensemble.config.decoding.wording
    if ensemble.config.decoding.approved or (wording and any(one.status == "approved" for one in wording.patterns)):
        say(str(approvals))
    if truncated:
        say(f"warning: {truncated:,} of the texts hit the length limit (decoding.max_tokens); --json marks them.")
    if doubted:
        say(f"warning: {doubted:,} of the texts did not pass the check; `generate --json` gives each one's review.")
