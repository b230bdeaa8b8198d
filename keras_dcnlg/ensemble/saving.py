"""Write an ensemble's parts to a run folder, and read them back."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from keras_dcnlg import runs
from keras_dcnlg.checking import Reviewer
from keras_dcnlg.ensemble.patterns import patterns_of
from keras_dcnlg.errors import InputError
from keras_dcnlg.hub import require_extra
from keras_dcnlg.inference.hierarchy import Hierarchy
from keras_dcnlg.models.loading import UnknownLayerError, load_generator
from keras_dcnlg.patterns.pattern import Patterns
from keras_dcnlg.runs.checkpoints import unpack

if TYPE_CHECKING:
    from keras_dcnlg.ensemble.ensemble import Ensemble


def write_parts(ensemble: "Ensemble", folder: Path, overwrite: bool) -> None:
    with runs.writing(folder, ensemble.config, overwrite) as scratch:
        ensemble.root.save(scratch / runs.ROOT_MODEL)
        (scratch / runs.METRICS).write_text(json.dumps(ensemble.metrics, indent=2) + "\n", encoding="utf-8")
        for name, content in ensemble.provenance.items():
            (scratch / name).write_bytes(content)
        if ensemble.hierarchy:
            ensemble.hierarchy.save(scratch / runs.TREE, scratch / runs.TREE_ARRAYS)
        if ensemble.reviewer:
            ensemble.reviewer.save(scratch / runs.CHECKER, scratch / runs.CHECKER_ARRAYS)
        if ensemble.pretrained:
            ensemble.pretrained.save(scratch / runs.PRETRAINED_MODEL)
        if ensemble.patterns:
            (scratch / runs.PATTERNS).write_bytes(ensemble.patterns.model_dump_json(exclude_defaults=True).encode())


def read_parts(folder: Path, small: bool) -> dict[str, Any]:
    """Return the arguments of `Ensemble`. With `small`, the pretrained root is not read."""
    config, files = runs.verify(folder)
    path, hierarchy = partial(runs.path_of, folder), None
    try:
        root = load_generator(path(runs.ROOT_MODEL))
        if runs.TREE in files:
            hierarchy = Hierarchy.load(path(runs.TREE), path(runs.TREE_ARRAYS), root.preprocessor)
    except UnknownLayerError as error:
        raise InputError(f"{folder}: {error}") from None
    metrics = json.loads(path(runs.METRICS).read_text(encoding="utf-8"))
    provenance = {name: path(name).read_bytes() for name in runs.PROVENANCE if name in files}
    parts = {"root": root, "hierarchy": hierarchy, "config": config, "metrics": metrics, "provenance": provenance}
    if runs.CHECKER in files:
        parts["reviewer"] = Reviewer.load(path(runs.CHECKER), path(runs.CHECKER_ARRAYS))
    if runs.PRETRAINED_MODEL in files and not small:
        require_extra()
        parts["pretrained"] = load_generator(path(runs.PRETRAINED_MODEL))
    if runs.lacks_patterns(folder):
        train, dev = (unpack(provenance.get(name)) for name in (runs.EXAMPLES, runs.DEV))
        parts["patterns"] = patterns_of(root, hierarchy, train, dev)
    elif runs.PATTERNS in files:
        parts["patterns"] = Patterns.model_validate_json(path(runs.PATTERNS).read_bytes())
    return parts
