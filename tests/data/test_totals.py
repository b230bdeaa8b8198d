"""Totals rows. All the data is synthetic."""

import random

import pytest

import keras_dcnlg as dcnlg

FULL = "name,port,seats,fare\nKiln,Hull,40,12.50\nOven,Kel,55,9.25\nInn,Alm,72,20.00\n"
BARE = "name,seats,beds\nKiln,4,1\nOven,5,2\nInn,7,2\n"


def subjects(tmp_path, content):
    (tmp_path / "a.csv").write_text(content, encoding="utf-8")
    return [example.triples[0].subject for example in dcnlg.read(tmp_path / "a.csv")]


@pytest.mark.parametrize(
    "content",
    [
        FULL + "Total,,167,41.75",
        FULL + "TOTAL:,,999,",
        FULL + "Grand total,all ports,167,",
        FULL + ",Total,167,41.75",
        FULL + ",,167,41.75",
        FULL + "Total north,,167,",
        FULL + "Average,,55.7,13.92",
        FULL + "Median,,55,12.50",
        FULL + "合計,,167,",
        FULL + "Total,,167,41.75\nAverage,,56,13.92",
        FULL.replace(",", ";").replace(".", ",") + "Summe;;;41,75 €",
        BARE + "Yhteensä,16,5",
        BARE + "Total,90,9",
    ],
)
def test_a_totals_row_is_no_example_and_is_pointed_out(tmp_path, capsys, content):
    assert subjects(tmp_path, content) == ["Kiln", "Oven", "Inn"]
    assert "line 5: taking this as a totals row" in capsys.readouterr().err


def test_subtotals_count_towards_neither_the_next_nor_the_grand_total(tmp_path):
    rest = "Zwischensumme,,167,\nA,Hull,1,1\nB,Hull,2,1\nC,Hull,4,1\nZwischensumme,,7,\nGesamt,,174,\n"
    assert subjects(tmp_path, FULL + rest) == ["Kiln", "Oven", "Inn", "A", "B", "C"]


@pytest.mark.parametrize(
    "content",
    [
        FULL + "Total Recall,Hull,400,90",
        FULL + "Total Recall,,400,",
        FULL + "Total,Paris,400,90",
        FULL + "Wyn,Hull,167,3",
        BARE + "Total,6,1",
        BARE + "Average,9,3",
        BARE + "Wyn,16,3",
        "name,stars\nKiln,4.0\nOven,4.4\nInn,4.2\nWyn,4.2",
        "name,price\nKiln,100\nOven,200\nInn,300\nWyn,600",
    ],
)
def test_a_name_or_a_chance_sum_alone_makes_none(tmp_path, content):
    assert len(subjects(tmp_path, content)) == 4


def test_random_tables_of_numbers_lose_no_row_but_their_total():
    rng = random.Random(0)
    for _ in range(200):
        most, columns = rng.choice([9, 99, 9999]), ["a", "b", "c"][: rng.randint(1, 3)]
        rows = [{"name": f"N{n}"} | {name: rng.randint(1, most) for name in columns} for n in range(12)]
        total = {"name": "Total"} | {name: sum(row[name] for row in rows) for name in columns}
        assert len(dcnlg.read([*rows, total])) == len(rows)
