"""One self-contained HTML page about a run and its texts."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from keras_dcnlg import __version__
from keras_dcnlg.config.wording import WrittenPattern
from keras_dcnlg.data import Example, values_of
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.display import html_table, pieces, table_of
from keras_dcnlg.ensemble import Ensemble, Generation
from keras_dcnlg.errors import InputError
from keras_dcnlg.evaluation import evaluate
from keras_dcnlg.evaluation.metrics import get_recipe, measure
from keras_dcnlg.evaluation.scores import BREAKDOWNS, labels_of, signature_lines
from keras_dcnlg.patterns.listing import list_patterns
from keras_dcnlg.storage import write_whole

SHOWN_EXAMPLES = 500  # Of the training examples, when no data is given.


def write_report(
    ensemble: Ensemble,
    examples: Sequence[Example] | None,
    path: str | Path,
    *,
    recipe: str | None = None,
    title: str = "Report",
    verbose: bool = False,
) -> Path:
    """Generate for `examples`, and write the tree, the scores and the texts, worst first, to an HTML file.

    Only examples with references are scored. With `None`, it shows some of the training examples that the run keeps.
    """
    trained_on = ensemble.examples
    examples = evenly_spaced(trained_on, SHOWN_EXAMPLES) if examples is None else examples
    if not examples:
        raise InputError("report: there are no examples to show, and the run keeps none. Give some.")
    results = ensemble.generate(examples, verbose=verbose)
    scored = [example for example in examples if example.references]
    texts = [result for example, result in zip(examples, results, strict=True) if example.references]
    by = [name for name in BREAKDOWNS if len(set(labels_of(name, scored, texts))) > 1]
    scores = evaluate(scored, texts, recipe, metrics="chrf,err", by=by) if scored else None
    unsaid = ensemble.root.preprocessor.vocabulary.unsaid
    relations = {triple.relation for example in examples for triple in example.triples}
    known = {frozenset(example.triples) for example in trained_on}
    sentences = [zip(result.patterns, result.sentences, strict=True) for result in results]
    listed = list_patterns(ensemble.pattern_entries, sentences, True)
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), autoescape=True, undefined=jinja2.StrictUndefined
    )
    script = pages.get_template("report.js").render()
    page = pages.get_template("report.html").render(
        title=title,
        version=__version__,
        parameters=ensemble.root.parameter_count,
        familiar=sum(frozenset(example.triples) in known for example in scored),
        tree=html_table(table_of(ensemble.tree)),
        tables=[html_table(rows) for rows in scores.tables()] if scores else [],
        signatures=signature_lines(scores["signatures"]) if scores else "",
        scored=len(scored),
        verdict=ensemble.verdict,
        unsaid=sorted(unsaid & relations),
        outputs=_outputs(examples, results, unsaid, recipe, [entry.pattern for entry in listed]),
        patterns=[entry.cells() for entry in listed],
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_whole(Path(path), page.encode())
    return Path(path)


def _outputs(
    examples: Sequence[Example],
    results: Sequence[Generation],
    unsaid: set[str],
    recipe: str | None,
    patterns: Sequence[WrittenPattern],
) -> list[dict[str, Any]]:
    """Return what the page's script shows of each text, worst first."""
    labels = {name: labels_of(name, examples, results) for name in BREAKDOWNS}
    outputs, numbers = list[dict[str, Any]](), {pattern: number for number, pattern in enumerate(patterns, 1)}
    for row, (example, result) in enumerate(zip(examples, results, strict=True)):
        chrf = measure("chrf", [example], [result.text], get_recipe(recipe)) if example.references else None
        # A relation that no training text says, such as a stock number, would flag every row and hide real faults.
        expected = values_of([triple for triple in example.triples if triple.relation not in unsaid])
        outputs.append(
            {name: labels[name][row] for name in labels}
            | {
                "id": example.id or str(row + 1),
                "row": row,
                "triples": example.triples,
                "pieces": [piece for piece in pieces(result.text, result.spans) if piece[0]],
                "references": example.references,
                "missing": [value for value in result.missing if value in expected],
                "review": [[doubt.reason, str(doubt)] for doubt in result.review],
                "patterns": [numbers[pattern] for pattern in result.patterns],
                "approved": result.approved,
                "truncated": result.truncated,
                "score": round(result.score, 3),
                "chrf": round(chrf.over([0])["chrf"], 1) if chrf else None,
            }
        )
    return sorted(outputs, key=_worst_first)


def _worst_first(output: dict[str, Any]) -> tuple[float, ...]:
    chrf = 100 if output["chrf"] is None else output["chrf"]
    return -len(output["review"]), -len(output["missing"]), chrf, output["score"]
