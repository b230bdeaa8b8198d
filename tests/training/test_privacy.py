"""The values of a column that is ignored, or that no text says, stay out of what is handed on."""

import gzip

import pytest
from ferries import ferries

import keras_dcnlg as dcnlg

pytestmark = [pytest.mark.slow, pytest.mark.promise]
SETTINGS = ["model.units=16", "training.epochs=3", "hierarchy.branches=[2]", "checker.units=16", "checker.texts=500"]
UNSAID, IGNORED = ["qoph", "zayin"], ["samekh", "daleth", "lamedh"]


def rows(first, count, edit=str):
    """Each secret recurs, as a value must to be learnt."""
    return [
        row
        | {
            "owner": f"Qoph{n % 30}@example.test",
            "category": f"Zayin {'AB'[n % 2]}",
            "mail": "samekh",
            "id": f"daleth{n}",
        }
        for n, row in enumerate(ferries(first, count, edit))
    ]


def secrets_in(folder, secrets):
    contents = (
        gzip.decompress(one.read_bytes()) if one.suffix == ".gz" else one.read_bytes()
        for one in folder.rglob("*.*")
        if one.is_file()
    )
    return {secret for content in contents for secret in secrets if secret.encode() in content.lower()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, config = tmp_path_factory.mktemp("private"), dcnlg.Config().with_assignments(SETTINGS)
    dcnlg.train(dcnlg.read(rows(0, 150), ignore=["mail", "id"]), out=folder / "run", config=config, verbose=False)
    return folder


def test_the_logs_and_the_export_hold_none_and_the_run_only_what_it_was_to_read(folder):
    dcnlg.load(folder / "run").export(folder / "serving", signatures="records")
    for place in (folder / "run" / "logs", folder / "serving"):
        assert secrets_in(place, [*UNSAID, *IGNORED, "closed deck"]) == {"closed deck"}
    assert secrets_in(folder / "run", [*UNSAID, *IGNORED]) == set(UNSAID)


def test_an_update_adds_to_the_ignored_columns_however_its_rows_were_read(folder):
    corrected = rows(2000, 20, lambda text: text.replace("Pets are allowed.", "Bring your dog."))
    examples = dcnlg.read([row | {"remark": "lamedh"} for row in corrected if "Bring" in row["text"]], ignore="remark")
    dcnlg.update(dcnlg.load(folder / "run"), examples, facts="pets_allowed=yes").ensemble.save(folder / "run2")
    assert secrets_in(folder / "run2", [*IGNORED, "bring your dog"]) == {"bring your dog"}
    assert dcnlg.load(folder / "run2").config.data.columns.ignore == ("mail", "id", "remark")
