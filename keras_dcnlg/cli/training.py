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
    from keras_dcnlg.analysis.inspection.inspecting import print_warnings
    from keras_dcnlg.config.workers import place_in_cluster
    from keras_dcnlg.data.splitting import has_only_patterns
    from keras_dcnlg.hub import check_teaching
    from keras_dcnlg.storage import make_folder

    settings, place = settings_from(preset, config, assignments, seed, kinds, reader), place_in_cluster()
    settings = with_wording_file(settings, wording)
    if pretrained:
        settings = settings.updated({"pretrained": {"name": pretrained}})
    # In a cluster the folder is checked once the workers have met, so that all of them hear a refusal.
    if place.workers == 1 and not (overwrite or resume):
        runs.refuse_existing(out, with_logs=True)
    if has_only_patterns(examples := reader.hold(data, settings.data), settings):
        load_tensorflow()
        with naming_lines_of(wording):
            dcnlg.train(examples, out=out, config=settings, overwrite=overwrite)
        return say(f"Saved {out}: no row has a text, so it writes from the wording's patterns alone.")
    examples, dev_examples = _splits(examples, dev, settings, reader)
    like = _like(examples, settings)
    # They have no column of texts, so the flags that name one are not for them.
    inputs = dataclasses.replace(reader, text=None).hold(unlabelled, like) if unlabelled else ()
    check_teaching(settings, examples, inputs)
    if place.workers == 1:
        make_folder(out)
    was_finished = resume and runs.is_finished(out)
    if not was_finished:
        with naming_lines_of(wording):
            print_warnings(examples, settings)
        say(f"Training on {len(examples):,} inputs, with {len(dev_examples):,} for early stopping.")
    load_tensorflow(large_model=bool(settings.pretrained.name))
    from keras_dcnlg.training.pipeline import train_on_split

    try:
        with naming_lines_of(wording):
            ensemble = train_on_split(examples, dev_examples, out, settings, resume, overwrite, unlabelled=inputs)
    except KeyboardInterrupt:
        say(f"Stopped. What was finished is kept in {out}; run the same command with --resume to go on.")
        raise
    if was_finished:
        say(f"{out} is finished already.")
    elif place.number == 0:
        if ensemble.verdict and not ensemble.pretrained:  # The verdict has traced this very graph.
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
    """Try tree shapes on one root: by default 3, 5 and 10 children, and 10 to 500 leaves."""
    from keras_dcnlg.storage import make_folder

    settings = settings_from(preset, config, assignments, seed, kinds, reader)
    firsts, lasts = _numbers(children, "--children"), _numbers(leaves, "--leaves")
    examples, dev_examples = _splits(reader.hold(data, settings.data), dev, settings, reader)
    make_folder(out)
    load_tensorflow()
    from keras_dcnlg.reporting import plot_sweep

    trials = dcnlg.sweep(examples, dev_examples, out=out, children=firsts, leaves=lasts, config=settings)
    plot_sweep(trials, out / "sweep.png")
    print(f"{'run':<10}{'leaves':>7}{'tuned':>7}{'serving':>9}{'dev loss':>10}{'BLEU':>8}{'of best':>9}")
    for one in trials:
        print(
            f"{one.run:<10}{one.leaves:>7}{one.tuned_leaves:>7}{one.tuned_share:>9.0%}{one.dev_loss:>10.3f}"
            f"{one.bleu:>8.2f}{one.relative_bleu:>9.1%}"
        )
    say(f"The best is {out / max(trials, key=lambda one: one.bleu).run}. See {out / 'sweep.png'}.")


def _splits(
    examples: "Sequence[Example]", dev: str | None, settings: "Config", reader: Reader
) -> "tuple[Sequence[Example], Sequence[Example]]":
    from keras_dcnlg.data.splitting import training_split

    return training_split(examples, reader.hold(dev, _like(examples, settings)) if dev else None, settings)


def _like(examples: "Sequence[Example]", settings: "Config") -> "DataConfig":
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
    if ensemble.patterns:
        yield f"{len(ensemble.patterns.patterns):,} patterns"
    if has_network := ensemble.root.architecture != "none":
        yield f"{ensemble.root.parameter_count:,} parameters in the {'small ' * bool(ensemble.pretrained)}root"
    if ensemble.pretrained:
        yield f"{ensemble.pretrained.parameter_count:,} in the pretrained one"
    yield f"{len(ensemble.leaves)} leaves" if ensemble.hierarchy else "no hierarchy"
    if ensemble.hierarchy and has_network:
        tuned, share = ensemble.tuned_leaves
        yield f"of which {tuned} differ from their parent and serve {share:.0%} of the inputs"
