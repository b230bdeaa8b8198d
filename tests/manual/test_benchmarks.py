"""`make benchmarks`: its jobs, and the tables that it writes."""

import re
from pathlib import Path

import pytest
from results import report, rows_in, write_rows
from run import HOME, PAGES, Job, jobs_for, run_job
from winning import names_winner

import keras_dcnlg as dcnlg

PAGE = "Before.\n\n<!-- figures: speed -->\n| Model | Seconds |\n|---|---|\n| A | 1 |\n| B | 2 |\n\nAfter.\n"


@pytest.fixture
def page(tmp_path):
    (path := tmp_path / "page.md").write_text(PAGE, encoding="utf-8")
    return path


def test_a_row_replaces_its_namesake_and_new_headings_start_the_table_afresh(page, capsys):
    report("speed", {"Model": "A", "Seconds": 1234.5})
    print("A remark.")
    report("speed", {"Model": "C", "Seconds": None})
    write_rows(rows_in(capsys.readouterr().out), [page])
    assert page.read_text() == PAGE.replace("| A | 1 |", "| A | 1,234.50 |").replace("| 2 |\n", "| 2 |\n| C | |\n")
    write_rows([{"table": "speed", "Model": "A", "BLEU": "3"}], [page])
    assert page.read_text() == PAGE.replace("Seconds", "BLEU").replace("| 1 |\n| B | 2 |", "| 3 |")
    with pytest.raises(SystemExit, match="0 pages have the line <!-- figures: other -->"):
        write_rows([{"table": "other", "Model": "A"}], [page])


def test_a_stopped_job_runs_again_and_a_finished_one_does_not(page, tmp_path):
    log, gate = tmp_path / "log", tmp_path / "gate"

    def job(name, *needs):
        row = f'{{"table": "speed", "Model": "{name}", "Seconds": "7"}}'
        script = f"print({name!r}, file=open({str(log)!r}, 'a')); print({row!r}, flush=True)"
        return Job(["-c", script + f"; open({str(gate)!r})" * bool(needs)], needs)

    jobs = {"A": job("A"), "B": job("B", "A")}
    with pytest.raises(SystemExit, match="The job B failed"):
        run_job("B", jobs, tmp_path, [page])
    assert page.read_text() == PAGE.replace("| 1 |", "| 7 |")
    gate.touch()
    for _ in range(2):
        run_job("B", jobs, tmp_path, [page])
    assert (log.read_text().split(), page.read_text()) == (["A", "B", "B"], re.sub(r"\d", "7", PAGE))


def test_the_jobs_run_each_script_that_the_manual_quotes_and_each_table_has_its_place():
    jobs, manual = jobs_for(Path("data"), Path("out"), "python"), "".join(page.read_text() for page in PAGES)
    scripts = {path.name: path.read_text() for path in HOME.glob("*.py") if "__main__" in path.read_text()}
    run = {Path(job.arguments[0]).name for job in jobs.values()} - {"-m"}
    assert run == set(re.findall(r"python benchmarks/(\w+\.py)", manual)) == scripts.keys() - {"run.py"}
    assert {name for job in jobs.values() for name in job.needs} <= jobs.keys()
    tables = re.findall(r"<!-- figures: (.*) -->", manual)
    assert len(tables) == len(set(tables))
    assert set(re.findall(r'report\("([\w-]+)"', "".join(scripts.values()))) <= set(tables)


@pytest.mark.parametrize(
    ("text", "is_right"),
    [
        ("The Osvik Owls defeated the Kel Kites, 99-91.", True),
        ("The Kel Kites beat the Osvik Owls, 91-99.", False),
        ("The Owls and the Kites defeated the Kites.", False),
        ("The Owls met the Kites.", None),
    ],
)
def test_the_winner_is_judged_from_a_row_or_from_records(text, is_right):
    cells = {"home team": "Kel Kites", "home points": "91", "away team": "Osvik Owls", "away points": "99"}
    row = dcnlg.Example([("game", *cell) for cell in cells.items()])
    records = dcnlg.Example([("Kites", "HOME TEAM-PTS", "91"), ("Owls", "AWAY TEAM-PTS", "99")])
    assert [names_winner(example, text) for example in (row, records)] == [is_right] * 2
