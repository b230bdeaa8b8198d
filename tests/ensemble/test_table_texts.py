"""Small synthetic tables, from training to the texts for rows as people really fill them in."""

import html
import random

import pytest
from helpers import texts
from model_helpers import serve, unchecked_ops

import keras_dcnlg as dcnlg
from keras_dcnlg.data.requests import to_request

pytestmark = pytest.mark.slow
PORTS = [start + end for start in ("Kel", "Tar", "Dun", "Al", "Bren", "Lor") for end in ("mere", "vik", "holm", "sun")]


def boat(rng, number):
    stops, pets, cabins = rng.sample(PORTS, rng.randint(1, 3)), rng.choice(["TRUE", "FALSE", ""]), rng.randint(2, 9)
    kind, builder = rng.choice(["CAR FERRY", "YACHT"]), rng.choice([f"{rng.choice(PORTS)}{number} & Sons", "N/A"])
    listed = " and ".join(filter(None, [", ".join(stops[:-1]), stops[-1]]))
    text = f"<p><b>Boat{number}</b> is a {kind.lower()} with {cabins} cabins. It calls at {listed}.</p>"
    text += f"<p>It was built by {html.escape(builder)}.</p>" * (builder != "N/A")
    text += {"TRUE": "<p>Pets are welcome.</p>", "FALSE": "<p>Pets are not allowed.</p>", "": ""}[pets]
    cells = {"kind": kind, "cabins": str(cabins), "stops": "; ".join(stops), "builder": builder, "pets": pets}
    return {"name": f"Boat{number}", **cells, "text": text}


def ensemble_of(rows, *settings, **reading):
    config = dcnlg.Config().with_assignments(["hierarchy.branches=[]", "checker.enabled=false", *settings])
    return dcnlg.train(dcnlg.read(rows, **reading), config=config, verbose=False)


@pytest.fixture(scope="module")
def boats():
    rng = random.Random(0)
    # Left to itself, the decoder can run a list of three unseen items on into the next fact.
    return ensemble_of([boat(rng, number) for number in range(400)], "data.order=planner")


ROW = {
    "name": "Lark <2>",
    "kind": "ICE BREAKER",
    "cabins": "1",
    "stops": "Zed | Os;Wyn",
    "builder": "unknown",
    "pets": "No",
}
TEXT = (
    "<p><b>Lark &lt;2&gt;</b> is an ice breaker with 1 cabin. It calls at Zed, Os and Wyn.</p>"
    "<p>Pets are not allowed.</p>"
)


@pytest.mark.parametrize("free", [False, True])
def test_cells_are_understood_in_python_and_in_the_export(boats, tmp_path, free):
    rows = [ROW, ROW | {"pets": False}, ROW | {"pets": "0", "builder": "-"}]
    results = boats.generate(rows, free=free)
    assert [(result.text, result.missing) for result in results] == [(TEXT, ())] * 3
    version = boats.export(tmp_path, signatures="records", free=free)
    records = [
        to_request((name, str(cell)) for name, cell in row.items()) for row in [*rows, ROW | {"notes": "secret"}]
    ]
    assert [row["text"] for row in serve(version, records, "records")] == [TEXT] * 4
    assert unchecked_ops(version) == set()


def test_a_new_column_is_not_said_unless_it_is_required(boats):
    rows = [ROW | {"Internal Notes": "leaks & rusts"}] * 2
    with pytest.warns(dcnlg.DataWarning, match="no text says 'internal notes'") as caught:
        assert texts(boats.generate(rows, strict=True)) == [TEXT] * 2
    assert len(caught) == 1
    (result,) = boats.with_decoding(require=["internal_notes"]).generate(rows[:1])
    assert result.text == f"{TEXT} The internal notes are leaks &amp; rusts."


def test_a_value_that_has_no_wording_gets_a_plain_sentence_and_an_empty_row_a_review(boats):
    (result,) = boats.generate([ROW | {"pets": "on request"}])
    assert result.text.endswith("Wyn.</p> The pets are on request.")
    (empty,) = boats.generate([{"name": "Wyn", "builder": "N/A"}])
    assert (empty.text, empty.review) == ("", (dcnlg.Doubt("empty", "", ""),))


def test_words_are_copied_from_a_long_cell_and_no_subject_is_demanded():
    rng = random.Random(0)

    def product(thing):
        colour, brand = rng.choice(["Red", "Blue", "Grey"]), rng.choice(PORTS)
        return {
            "name": f"{brand} Home {colour} Compact {thing.title()}",
            "stock": "3",
            "text": f"A {colour.lower()} {thing}, boxed.",
        }

    things = ["kettle", "lamp", "rug", "clock"] * 60 + [
        f"{port.lower()}{end}" for port in PORTS for end in ("er", "et", "ix")
    ]
    ensemble = ensemble_of([product(thing) for thing in things], text="text")
    rows = [product(thing) for thing in ("lamp", "watch")]
    assert texts(ensemble.generate(rows, free=True)) == [row["text"] for row in rows]
    assert texts(ensemble.generate(rows)) == [f"Name: {row['name']}." for row in rows]  # In no known language.
    assert ensemble.config.data.columns.subject is None
