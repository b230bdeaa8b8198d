"""What earlier releases saved opens whole, keeps its corrections, says its facts and exports."""

import copy
import json
import re
import shutil
import tomllib
import zipfile
from pathlib import Path
from typing import NamedTuple

import keras
import pytest
from helpers import texts
from model_helpers import serve, unchecked_ops

import keras_dcnlg as dcnlg
from keras_dcnlg.runs.checkpoints import refuse_changes, request_of
from keras_dcnlg.runs.migration import FORMAT, current_preprocessor

FOLDER = Path(__file__).parents[1] / "saved"
ALL = sorted(path.stem for path in FOLDER.glob("format-*.zip"))
WITH_EXPORTS = [f"format-{number}" for number in range(1, FORMAT + 1)]
CORRECTED = [name for name in ALL if name.endswith("corrected")]
WITH_REVIEWS = [name for name in ALL if not name.startswith("format-1")]
NOW_MENDED = ["format-2-cascade", "format-2-corrected"]  # Their checkers reject some of the saved texts.
OLD_TABLES = ["format-1-table", "format-2-corrected"]
pytestmark = [pytest.mark.slow, pytest.mark.promise]


class Saved(NamedTuple):
    folder: Path
    expected: dict
    ensemble: dcnlg.Ensemble


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """Opens an archive once, as each ensemble takes seconds to trace."""
    known = {}

    def call(name):
        if name not in known:
            shutil.unpack_archive(FOLDER / f"{name}.zip", folder := tmp_path_factory.mktemp(name))
            expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
            known[name] = Saved(folder, expected, dcnlg.load(folder / "run"))
        return known[name]

    return call


def in_english(saved):
    """Format 1 had none of English's rules unless its texts had "the" too."""
    mended = (text.replace(" a usher", " an usher").replace(" a auditor", " an auditor") for text in saved)
    return [re.sub(r"(\w+), ship: ", r"The ship of \1 is ", text) for text in mended]


def with_plain_layout(saved):
    """Format 2 searched again for a ferry's text with a banned word. That sentence now gives way to a plain one."""
    ferry = saved.split()[0]
    saved = saved.replace("terrace. Pets are", f"terrace. For {ferry}, pets are")
    return re.sub(r"It has a (sun terrace|closed deck)( tonnes)?\.", rf"The layout of {ferry} is \1.", saved)


@pytest.mark.parametrize("name", ALL)
def test_a_run_opens_whole_and_its_export_writes_as_it_did(opened, name):
    """The networks' own texts have not changed, which shows that each weight and word is in its place."""
    folder, expected, ensemble = opened(name)
    config = ensemble.config.updated({"decoding": {"rewrites": False}}) if name in NOW_MENDED else ensemble.config
    ensemble = ensemble.replace(config=config, patterns=None if name in OLD_TABLES else ensemble.patterns)
    results = ensemble.generate(expected["inputs"])
    assert [result.expert for result in results] == [expert for expert, _ in expected["routed"]]
    routed = in_english(text for _, text in expected["routed"])
    mended = list(map(with_plain_layout, routed))
    assert texts(results) == mended
    flat = list(map(with_plain_layout, in_english(expected["flat"])))
    assert texts(ensemble.generate(expected["inputs"], flat=True)) == flat
    if "scores" in expected:
        for result, score, saved in zip(results, expected["scores"], routed, strict=True):
            # A second search found a less likely text than the first, whose score now stands.
            assert result.score == pytest.approx(score, abs=1e-4) if result.text == saved else result.score > score
    if name in WITH_EXPORTS:
        assert len(ensemble.examples) == ensemble.tree[0].inputs == 270
    version = ensemble.export(folder / "serving", signatures="serving_default")
    assert [row["text"] for row in serve(version, map(dcnlg.Example, expected["inputs"]))] == mended
    assert unchecked_ops(version) == set()


@pytest.mark.parametrize("name", WITH_REVIEWS)
def test_its_checker_finds_the_faults_that_it_did(opened, name):
    """Each input is checked against the next one's text."""
    _, expected, ensemble = opened(name)
    written = in_english(text for _, text in expected["routed"])
    vocabulary = ensemble.root.preprocessor.vocabulary
    # Format 2 had a lower limit for an input with a new relation.
    wary = ensemble.with_decoding(max_doubt=0.3)
    for triples, text, before in zip(expected["inputs"], written[1:] + written[:1], expected["reviews"], strict=True):
        new = {relation for _, relation, _ in triples if not vocabulary.table and relation not in vocabulary.relations}
        (review,) = (wary if new else ensemble).check([triples], [text])
        # A rule now quotes each number that the input lacks, in place of any longer quote with it.
        given = {int(digits) for *_, value in triples for digits in re.findall(r"(?<![A-Za-z\d])\d+", value)}
        in_text = re.findall(r"(?<!\w)\d(?:[\d,]*\d)?", text)
        numbers = [number for number in in_text if int(number.replace(",", "")) not in given]
        kept = [doubt for doubt in before if doubt[0] != "unsupported" or not any(n in doubt[2] for n in numbers)]
        assert list(map(list, review)) == [*(["unsupported", "", number] for number in numbers), *kept]


@pytest.mark.parametrize("name", ALL)
def test_it_is_saved_again_in_the_current_format_with_nothing_lost(opened, name, tmp_path):
    ensemble = opened(name).ensemble
    ensemble.save(tmp_path)
    again = dcnlg.load(tmp_path)
    assert json.loads((tmp_path / "run.json").read_text())["format"] == FORMAT
    assert again.root.preprocessor.vocabulary == ensemble.root.preprocessor.vocabulary
    assert again.patterns == ensemble.patterns
    assert (again.config, again.metrics, again.provenance) == (ensemble.config, ensemble.metrics, ensemble.provenance)


@pytest.mark.parametrize("name", CORRECTED)
def test_both_kinds_of_update_and_the_wording_files_hold(opened, name):
    folder, expected, ensemble = opened(name)
    wordings = {"builder": "came out of", "yes": "Bring your dog.", "open deck": "sun terrace", "fare": "12 euros"}
    for triples, text in zip(expected["inputs"], texts(ensemble.generate(expected["inputs"])), strict=True):
        assert {key for key, wording in wordings.items() if wording in text} == wordings.keys() & {
            part for triple in triples for part in triple
        }
    assert ensemble.with_wording(folder / "wording.toml").config == ensemble.config
    assert ensemble.with_wording(folder / "printed.toml").config.decoding.wording.ban == ("inside",)


def test_the_oldest_table_gets_patterns_that_write_as_its_networks_did(opened):
    _, expected, ensemble = opened("format-1-table")
    results = ensemble.generate(expected["inputs"])
    assert [bool(result.patterns) for result in results] == [False] * 4 + [True] * 8  # An update taught four a column.
    assert texts(results) == in_english(text for _, text in expected["routed"])


def test_the_wording_of_the_oldest_table_is_printed(opened, cli):
    assert "home port" in tomllib.loads(cli("wording", opened("format-1-table").folder / "run").stdout)["columns"]


@pytest.mark.parametrize("name", WITH_EXPORTS)
def test_a_keras_file_opens_with_the_roots_weights(opened, name):
    folder, expected, ensemble = opened(name)
    model = keras.saving.load_model(folder / "model.keras")
    assert texts(dcnlg.Ensemble(model).generate(expected["inputs"])) == expected["flat"]
    assert model.preprocessor.vocabulary == ensemble.root.preprocessor.vocabulary
    assert [one.tolist() for one in model.get_weights()] == [one.tolist() for one in ensemble.root.get_weights()]


@pytest.mark.parametrize("name", WITH_EXPORTS)
def test_the_installed_tensorflow_still_runs_the_ops_of_a_stored_export(opened, name):
    """An export holds none of this package's code, so only a new TensorFlow or tensorflow-text can fail this."""
    folder, expected, _ = opened(name)
    rows = serve(folder / "export" / "1", [dcnlg.Example(triples) for triples in expected["inputs"]])
    assert [[row["expert"], row["text"]] for row in rows] == expected["routed"]


def test_an_earlier_request_can_be_resumed_and_a_later_model_is_refused(opened):
    before = json.loads(opened("format-1").ensemble.provenance["request.json"])
    settings = copy.deepcopy(before["settings"])
    del settings["hierarchy"]["batch_size"]  # It is no longer a setting.
    now = json.loads(request_of([], [], dcnlg.Config().updated(settings)))
    now |= {name: before[name] for name in ("training data", "dev data")}
    refuse_changes(json.dumps(before).encode(), json.dumps(now).encode(), "run")
    with zipfile.ZipFile(opened("format-2").folder / "model.keras") as model:
        saved = json.loads(model.read("config.json"))["config"]["preprocessor"]
    with pytest.raises(dcnlg.InputError, match="Upgrade keras-dcnlg"):
        current_preprocessor(saved | {"format": FORMAT + 1})
