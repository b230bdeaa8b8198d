"""Write the archives of the current format: tiny runs on synthetic data, with the texts that they give.

Usage: python tests/saved/make.py [NAME ...]

Never change or remove an archive of a released format: every later release must open them all.
"""

import json
import random
import shutil
import sys
import tempfile
import unicodedata
from pathlib import Path

from keras_dcnlg.startup import load_tensorflow

load_tensorflow()

sys.path.append(str(Path(__file__).parents[1]))

from ferries import ferries, ferry  # noqa: E402
from tiny_t5 import write_tiny_t5  # noqa: E402

import keras_dcnlg as dcnlg  # noqa: E402
from keras_dcnlg.runs.migration import FORMAT  # noqa: E402

TINY = ["model.units=16", "model.adapter_rank=2", "training.epochs=12", "training.logged_inputs=0"]
# The last word of a place decides its wording, so a text shows whether that word was recognised.
WORDINGS = {"Straße": "stands on", "Café": "is above", "Field": "lies in", "Dock": "is moored at"}
RESPELT = ["STRASSE", "Strasse", unicodedata.normalize("NFD", "CAFÉ"), "café", "ﬁeld", "ＦＩＥＬＤ", "Ｄｏｃｋ", "Quay"]

WORDING_FILE = """ban = ["inside"]

[columns.layout.values]
"open deck" = "sun terrace"

[columns.weight]
unit = "t"
number_format = "#,##0"

[columns.fare]
sentence = "A trip on {subject} costs {value} euros."
"""


def train(examples, *settings, **options):
    return dcnlg.train(examples, config=dcnlg.Config().with_assignments([*TINY, *settings]), **options)


def name(rng):
    return "".join(rng.choice(["ka", "lo", "mir", "sen", "tu", "vek"]) for _ in range(3)).title()


def sample(folder):
    ensemble = train(dcnlg.sample("train")[:300], "hierarchy.branches=[2,4]", "checker.texts=4000", "checker.units=16")
    ensemble.root.save(folder / "model.keras")
    ensemble.export(folder / "export", signatures="serving_default")
    return ensemble, [example.triples for example in dcnlg.sample("test")[:12]]


def mem2seq(folder):
    ensemble = train(dcnlg.sample("train")[:200], "model.architecture=mem2seq", "hierarchy.branches=[2]")
    return ensemble, [example.triples for example in dcnlg.sample("test")[:12]]


def table(folder):
    """A table with a flag, a date, a gender and an article that depends on a cell; then an update with a new column."""
    rng = random.Random(0)

    def row():
        cells = {"name": name(rng), "home port": name(rng), "gender": rng.choice(["female", "male"])}
        job, article = rng.choice([("engineer", "an"), ("pilot", "a"), ("officer", "an"), ("cook", "a")])
        day, year, retired = rng.randint(1, 28), rng.randint(1930, 1990), rng.choice(["yes", "no"])
        pronoun = "She" if cells["gender"] == "female" else "He"
        text = f"{cells['name']} is {article} {job} from {cells['home port']}. {pronoun} was born on {day} May {year}"
        text += " and has retired." if retired == "yes" else " and still works."
        return cells | {"job": job, "born": f"{year}-05-{day:02}", "retired": retired, "text": text}

    ensemble = train(dcnlg.read([row() for _ in range(200)]), "hierarchy.branches=[2]")
    ships = [row() | {"ship": name(rng)} for _ in range(14)]
    ships = [one | {"text": f"{one['text']} {one['name']} sails on {one['ship']}."} for one in ships]
    columns = ensemble.config.data.columns
    ensemble = dcnlg.update(ensemble, dcnlg.read(ships[:10], columns=columns)).ensemble
    new = [*ships[10:], *(row() for _ in range(6)), row() | {"job": "usher"}, row() | {"job": "auditor"}]
    return ensemble, [example.triples for example in dcnlg.read(new, columns=columns)]


def corrected(folder):
    """A table with an update that became a rule, one that became an expert, and the rules of a wording file."""
    settings = "model.units=32", "training.epochs=6", "hierarchy.branches=[2]", "checker.units=16", "checker.texts=4000"
    ensemble = train(dcnlg.read(ferries(0, 300)), *settings)
    rows = ferries(2000, 40)
    for old, new, how in (
        ("Pets are allowed.", "Bring your dog.", "sentence"),
        ("was built by", "came out of", "expert"),
    ):
        rows = [row | {"text": row["text"].replace(old, new)} for row in rows]
        result = dcnlg.update(ensemble, dcnlg.read([row for row in rows if new in row["text"]][:8]))
        assert [change.how for change in result.facts] == [how], result.facts
        ensemble = result.ensemble
    (folder / "wording.toml").write_text(WORDING_FILE, encoding="utf-8")
    (folder / "printed.toml").write_text(ensemble.wording_file(), encoding="utf-8")
    new_rows = [ferry(number) | ({"fare": "12"} if number % 4 == 0 else {}) for number in range(1000, 1016)]
    inputs = [example.triples for example in dcnlg.read(new_rows, columns=ensemble.config.data.columns)]
    return ensemble.with_wording(folder / "wording.toml"), inputs


def cascade(folder):
    """Small models that a tiny T5 has taught, which hand it the inputs with a new relation."""
    examples = dcnlg.sample("train")[:200]
    settings = "hierarchy.branches=[2]", "checker.units=16", "checker.texts=4000"
    with tempfile.TemporaryDirectory() as scratch:
        t5 = write_tiny_t5(Path(scratch), examples)
        ensemble = train(examples, *settings, "pretrained.learning_rate=0.01", "pretrained.facts=800", pretrained=t5)
    strangers = [[(f"{one}_Bridge", "paintedBy", "Kalomir"), (f"{one}_Bridge", "material", "granite")] for one in "XYZ"]
    return ensemble, [*(example.triples for example in dcnlg.sample("test")[:9]), *strangers]


def folding(folder):
    """Values that match training's only after case folding, for the default encoder and for a record encoder."""
    rng, examples = random.Random(0), []
    for ending, wording in list(WORDINGS.items()) * 50:
        subject, place = name(rng), f"{name(rng)} {ending}"
        examples.append(dcnlg.Example([(subject, "place", place)], [f"{subject} {wording} {place}."]))
    ensemble = train(examples, "hierarchy.branches=[2]", "hierarchy.nodes.1=maxenc", "model.name_dropout=0")
    return ensemble, [[(name(rng), "place", f"{name(rng)} {ending}")] for ending in [*WORDINGS, *RESPELT] * 2]


def write(make):
    archive = Path(__file__).with_name(f"format-{FORMAT}" + ("" if make is sample else f"-{make.__name__}"))
    if archive.with_suffix(".zip").exists():
        raise SystemExit(f"{archive}.zip exists, and must stay as it is.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ensemble, inputs = make(folder)
        ensemble.save(folder / "run")
        routed = ensemble.generate(inputs)
        expected = {
            "inputs": inputs,
            "routed": [[result.expert, result.text] for result in routed],
            "scores": [result.score for result in routed],
            "reviews": ensemble.check(inputs, [result.text for result in routed[1:] + routed[:1]]),
            "flat": [result.text for result in ensemble.generate(inputs, flat=True)],
        }
        (folder / "expected.json").write_text(json.dumps(expected, indent=1), encoding="utf-8")
        shutil.make_archive(str(archive), "zip", folder)


if __name__ == "__main__":
    for make in (sample, table, corrected, cascade, folding, mem2seq):
        if make.__name__ in sys.argv[1:] or not sys.argv[1:]:
            write(make)
