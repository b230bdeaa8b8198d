"""The notebooks, and what they show."""

import html
import re
from pathlib import Path

import nbclient
import nbformat
import pytest
from helpers import MARKUP
from hypothesis import given
from hypothesis import strategies as st

import keras_dcnlg as dcnlg
from keras_dcnlg.display import html_table, pieces

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def words_of(page):
    return html.unescape(re.sub(r"<[^>]*>", "", page))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text", "pictures"),
    [
        ("quickstart", "Example Bridge is built of granite.", 0),
        ("spreadsheet", "MV Example spreads over 7 decks.", 0),
        ("few-examples", "Łucja Example", 0),
        ("hierarchy", "Example Bridge crosses the River Sample", 4),
        ("serving", "Example Bridge crosses the River Sample", 0),
    ],
)
def test_a_notebook_runs_from_top_to_bottom_and_shows_no_repr(name, text, pictures, tmp_path, monkeypatch):
    monkeypatch.delenv("TF_CPP_MIN_LOG_LEVEL")
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    nbformat.write(notebook, tmp_path / "executed.ipynb")
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", ()))
    assert not re.search(r"WARNING|^[IWE]\d{4} ", printed, re.M)
    assert all(len(forms) > 1 for forms in shown)
    assert sum("image/png" in forms for forms in shown) == pictures
    assert text in words_of("".join(forms.get("text/html", "") for forms in shown))


@given(st.text())
def test_a_cell_stays_text(text):
    assert words_of(html_table([["head"], [text]])) == "head" + text


@given(st.text(max_size=12), st.lists(st.tuples(st.integers(0, 12), st.integers(0, 5))))
def test_marking_loses_and_repeats_nothing(text, places):
    assert "".join(run for run, _ in pieces(text, [(start, start + size, "v") for start, size in places])) == text


def test_examples_results_and_scores_are_tables_in_which_markup_is_text(ensemble, dev):
    examples = [dcnlg.Example([("Osvik_Bridge", "location", MARKUP)], ["It is there."], category=MARKUP), *dev]
    results = ensemble.generate(examples)
    for shown in (examples[0], results[0], results, results[:2], dcnlg.evaluate(examples, results, by="category")):
        assert MARKUP in words_of(shown._repr_html_())
        assert "<img" not in shown._repr_html_()
    assert '<mark title="Osvik_Bridge">Osvik Bridge</mark>' in results._repr_html_()
    assert (results._repr_html_().count("<tr>"), results[:2]._repr_html_().count("<tr>")) == (21, 3)
    assert "The first 20 of 120." in dev._repr_html_()


def test_the_tree_tells_each_nodes_size_relations_and_gain(ensemble, root, train):
    tree = {node.path: node for node in ensemble.tree}
    assert list(tree) == ["root", *sorted(ensemble.hierarchy.paths[1:])]
    assert sum(tree[leaf].inputs for leaf in ensemble.leaves) == tree["root"].inputs == len(train)
    router, prep = ensemble.hierarchy.router, root.preprocessor
    reached = [router.nodes[node].path for node in router.route(prep.parse(train))]
    for leaf in ensemble.leaves:
        own = [example for example, path in zip(train, reached, strict=True) if path == leaf]
        assert set(tree[leaf].relations) <= {triple.relation for example in own for triple in example.triples}
    assert len({tree[leaf].relations for leaf in ensemble.leaves}) == len(ensemble.leaves)
    report = ensemble.metrics["1"]
    assert tree["1"].gain == pytest.approx(1 - report["dev_loss"] / report["parent_dev_loss"])
    assert f"{tree['1'].gain:.1%}" in ensemble._repr_html_()
    assert [node.path for node in dcnlg.Ensemble(root).tree] == ["root"]
    with pytest.raises(dcnlg.InputError, match=r"no node 'rot'\. Did you mean 'root'"):
        ensemble.model_of("rot")


@pytest.mark.slow
def test_pictures_draw_any_text(ensemble, dev):
    example = dcnlg.Example([("Osvik_Bridge", "location", r"$\frac$ 東京")])
    figures = [
        dcnlg.reporting.plot_tree(ensemble),
        dcnlg.reporting.plot_clusters(ensemble, dev),
        dcnlg.reporting.plot_attention(ensemble, example),
    ]
    assert all(figure._repr_png_().startswith(b"\x89PNG") for figure in figures)
    assert {label.get_text() for label in figures[1].axes[0].texts} >= set(ensemble.leaves)
    assert r"\$\frac\$ 東京" in [label.get_text() for label in figures[2].axes[0].get_xticklabels()]
