"""Synthetic tables in other languages, from training to the texts for new rows."""

import random

import pytest
from helpers import texts

import keras_dcnlg as dcnlg

SMALL = ["model.units=32", "training.epochs=10", "hierarchy.branches=[]"]


def ferry(rng):
    name, port = (rng.choice("BDKLMT") + "".join(rng.choices(["al", "en", "or", "us", "im"], k=3)) for _ in range(2))
    weight, day, year = rng.randint(2000, 99_999) / 10, rng.randint(1, 28), rng.randint(1930, 2020)
    month, month_name = rng.choice([(3, "März"), (5, "Mai"), (12, "Dezember")])
    spelt = f"{weight:,.1f}".translate(str.maketrans(",.", ".,"))
    text = f"{name} kommt von {port} her und legt an der Mole an. Sie wiegt {spelt} Tonnen."
    text += f" Sie wurde {year} gebaut und am {day}. {month_name} {year + 1} getauft."
    cells = {"Hafen": port, "Gewicht": str(weight), "Baujahr": str(year), "Taufe": f"{year + 1}-{month:02}-{day:02}"}
    return {"name": name, **cells, "text": text}


@pytest.mark.slow
def test_a_german_table_gets_right_texts_for_new_rows(capsys):
    rng = random.Random(0)
    rows = [ferry(rng) for _ in range(320)]
    ensemble = dcnlg.train(dcnlg.read(rows[:300]), config=dcnlg.Config().with_assignments(SMALL))
    assert "Language: German (de)" in capsys.readouterr().err
    for free in (False, True):
        assert texts(ensemble.generate(rows[300:], free=free)) == [row["text"] for row in rows[300:]]
