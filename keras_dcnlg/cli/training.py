"""Commands that train a run."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import keras_dcnlg as dcnlg
from keras_dcnlg.cli.loading import fill_cache
from keras_dcnlg.cli.options import (
    Assignments,
    ConfigFile,
    Data,
    Kinds,
    Overwrite,
    Preset,
    Reader,
    Seed,
    WordingFile,
    naming_lines_of,
    reads_data,
    say,
    settings_from,
    split_names,
    with_wording_file,
)
from keras_dcnlg.startup import load_tensorflow

if TYPE_CHECKING:
    from keras_dcnlg import Config, Example
    from keras_dcnlg.config import DataConfig


Sizes = Annotated[list[str] | None, typer.Option(metavar="N,N,...", help="The numbers to try.")]


@reads_data
def train(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder to write.")],
    dev: Annotated[
        str | None, typer.Option(metavar="DATA", help="Data for early stopping; by default, held out.")
    ] = None,
    preset: Preset = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    seed: Seed = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from where training in RUN stopped.")] = False,
    overwrite: Overwrite = False,
    kinds: Kinds = None,
    pretrained: Annotated[
        str | None, typer.Option(metavar="NAME", help="A T5, by Hugging Face name or folder, to teach from few texts.")
    ] = None,
    unlabelled: Annotated[
        str | None, typer.Option(metavar="DATA", help="Inputs with no texts, for the pretrained root to write for.")
    ] = None,
    wording: WordingFile = None,
    *,
    reader: Reader,
) -> None:
    """Train a root and a hierarchy of experts."""
    from keras_dcnlg import runs
    from keras_dcnlg.config.workers import place_in_cluster

    settings = with_wording_file(settings_from(preset, config, assignments, seed, kinds, reader), wording)
    examples = reader.hold(data, settings.data)
    like = _read_like(examples, settings)
    dev_examples = reader.hold(dev, like) if dev else None
    # Unlabelled inputs have no column of texts, so --text is not for them.
    inputs = dataclasses.replace(reader, text=None).hold(unlabelled, like) if unlabelled else ()
    is_chief, was_finished = place_in_cluster().number == 0, resume and runs.is_finished(out)
    load_tensorflow(large_model=bool(pretrained or settings.pretrained.name))
    try:
        with naming_lines_of(wording):
            ensemble = dcnlg.train(
                examples,
                dev_examples,
                out=out,
                config=settings,
                pretrained=pretrained,
                unlabelled=inputs,
                resume=resume,
                overwrite=overwrite,
            )
    except KeyboardInterrupt:
        say(f"Stopped. What was finished is kept in {out}; run the same command with --resume to go on.")
        raise
    if was_finished:
        say(f"{out} is finished already.")
    elif is_chief:
        if ensemble.verdict and not ensemble.pretrained:  # The verdict has already traced the graph to cache.
            fill_cache(ensemble, out)
        say(f"Saved {out}: {', '.join(_sizes(ensemble))}.")


@reads_data
def sweep(
    data: Data,
    dev: Annotated[str, typer.Option(metavar="DATA", help="Half of it tunes the experts, and half scores them.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the runs, the table and the plot.")],
    children: Sizes = None,
    leaves: Sizes = None,
    preset: Preset = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    seed: Seed = None,
    kinds: Kinds = None,
    *,
    reader: Reader,
) -> None:
    """Try tree shapes on trial root: by default 3, 5 and 10 children, and 10 to 500 leaves."""
    settings = settings_from(preset, config, assignments, seed, kinds, reader)
    child_counts, leaf_counts = _numbers(children, "--children"), _numbers(leaves, "--leaves")
    examples = reader.hold(data, settings.data)
    dev_examples = reader.hold(dev, _read_like(examples, settings))
    load_tensorflow()
    from keras_dcnlg.reporting import plot_sweep

    trials = dcnlg.sweep(examples, dev_examples, out=out, children=child_counts, leaves=leaf_counts, config=settings)
    plot_sweep(trials, out / "sweep.png")
    print(f"{'run':<10}{'leaves':>7}{'tuned':>7}{'serving':>9}{'dev loss':>10}{'BLEU':>8}{'of best':>9}")
    for trial in trials:
        print(
            f"{trial.run:<10}{trial.leaves:>7}{trial.tuned_leaves:>7}{trial.tuned_share:>9.0%}{trial.dev_loss:>10.3f}"
            f"{trial.bleu:>8.2f}{trial.relative_bleu:>9.1%}"
        )
    say(f"The best is {out / max(trials, key=lambda trial: trial.bleu).run}. See {out / 'sweep.png'}.")


def _read_like(examples: "Sequence[Example]", settings: "Config") -> "DataConfig":
    """Return the settings by which another table is read as the training table was."""
    from keras_dcnlg.data.columns import shared_columns

    return settings.data.model_copy(update={"columns": settings.data.columns or shared_columns(examples)})


def _numbers(given: list[str] | None, flag: str) -> list[int] | None:
    words = split_names(given)
    for word in words:
        if not (word.isascii() and word.isdigit() and int(word)):
            raise dcnlg.InputError(f"{flag}: '{word}' is no whole number above 0. Write a list such as 3,5,10.")
    return list(map(int, words)) or None


def _sizes(ensemble: "dcnlg.Ensemble") -> Iterator[str]:
    """Yield the parts of the line that says what was saved."""
    if ensemble.patterns and ensemble.patterns.patterns:
        yield f"{len(ensemble.patterns.patterns):,} patterns"
    if ensemble.root.architecture != "none":
        yield f"{ensemble.root.parameter_count:,} parameters in the {'small ' * bool(ensemble.pretrained)}root"
    if ensemble.pretrained:
        yield f"{ensemble.pretrained.parameter_count:,} in the pretrained one"
    yield f"{len(ensemble.leaves)} leaves" if ensemble.hierarchy else "no hierarchy"
    if any("tuned" in report for report in ensemble.metrics.values()):
        tuned, share = ensemble.tuned_leaves
        yield f"of which {tuned} differ from their parent and serve {share:.0%} of the inputs"
