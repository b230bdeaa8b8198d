"""Synthetic tables whose texts are about numbers and dates."""

import datetime
import random

import keras_dcnlg as dcnlg
from keras_dcnlg import read
from keras_dcnlg.analysis.columns.kinds import infer_table
from keras_dcnlg.analysis.columns.learning import learn_meanings
from keras_dcnlg.analysis.learning import language_of
from keras_dcnlg.config import DataConfig
from keras_dcnlg.data.columns import shared_columns

DAYS = ("Monday", "Tuesday", "Friday", "Sunday")
SYLLABLES = ("ka", "lor", "bex", "ud", "tri", "ven", "sol", "mar", "quo", "zin")


def name(rng):
    return "".join(rng.choices(SYLLABLES, k=4)).title()


def day(rng):
    return datetime.date(1990, 1, 1) + datetime.timedelta(rng.randrange(12_000))


def examples_of(make_row, count=200, seed=0):
    """Each row has a `name` and a `text`, in which `{name}` is filled in."""
    rng = random.Random(seed)
    rows = [{"name": name(rng), **make_row(rng)} for _ in range(count)]
    return read(
        [row | {"text": row["text"].replace("{name}", row["name"])} for row in rows], subject="name", text="text"
    )


def by_patterns(examples, language="en"):
    """An ensemble with no network."""
    from keras_dcnlg.ensemble.patterns import patterns_of  # Most tests of tables need no TensorFlow.

    root = dcnlg.models.NoNetwork(dcnlg.Preprocessor(False, language=language).adapt(examples))
    return dcnlg.Ensemble(root, patterns=patterns_of(root, None, examples))


def meanings_of(examples, wording=None, language=None):
    columns = shared_columns(examples)
    table = infer_table(examples, columns, language_of(examples, language), {})
    return learn_meanings(examples, table, DataConfig(columns=columns), wording)


def shop(rng):
    """Each sentence is left out at times, with its cells."""
    (before, after), opened = rng.sample(range(200, 900), 2), day(rng)
    price, low = rng.randrange(1000, 400_000) / 100, rng.randint(-20, 12)
    trend = f"Orders {'rose' if after > before else 'fell'} {abs(after - before) / before:.0%} to {after}."
    parts = [
        ({"price": price}, f"A kit costs ${price:,.2f}."),
        ({"low": low}, f"Its store cools to {low} degree{'s' * (abs(low) != 1)} Celsius."),
        ({"opened": str(opened)}, f"It opened on {opened:%B} {opened.day}, {opened.year}."),
        ({"before": before, "after": after}, trend),
    ]
    parts = [part for part in parts if rng.random() < 0.8] or parts
    text = " ".join(["{name} is a shop.", *(sentence for _, sentence in parts)])
    return {key: cell for cells, _ in parts for key, cell in cells.items()} | {"text": text}


def games(count=300, seed=0):
    rng, rows = random.Random(seed), []
    for _ in range(count):
        home, away = ((name(rng), points) for points in rng.sample(range(70, 130), 2))
        winner, loser = sorted([home, away], key=lambda side: -side[1])
        text = f"{winner[0]} defeated {loser[0]} {winner[1]}-{loser[1]} on {rng.choice(DAYS)}."
        if rng.random() < 0.1:
            text = f"{loser[0]} fell to {winner[0]} {loser[1]}-{winner[1]}."
        rows.append(game(*home, *away) | {"text": text})
    return read(rows, subject="home team", text="text")


def game(*cells):
    return dict(zip(("home team", "home points", "away team", "away points"), cells, strict=True))


def harbour(rng):
    """A number, a date, a price, a flag and a name, each in a sentence of its own."""
    berths, opened, fee = rng.randint(5, 400), day(rng), f"{rng.randrange(500, 4000) / 100:.2f}"
    fuel, keeper = rng.choice(["yes", "no"]), name(rng)
    parts = [
        ({"berths": berths}, f"{{name}} is a harbour with {berths} berths."),
        ({"opened": str(opened)}, f"It opened on {opened.day} {opened:%B %Y}."),
        ({"fee": fee}, f"A night costs {fee} euros."),
        ({"fuel": fuel}, f"Fuel is {'not ' * (fuel == 'no')}sold."),
        ({"keeper": keeper}, f"It is kept by {keeper}."),
    ]
    parts = [part for part in parts if rng.random() < 0.7 or part in (parts[0], parts[3])]
    return {key: cell for cells, _ in parts for key, cell in cells.items()} | {"text": " ".join(t for _, t in parts)}
