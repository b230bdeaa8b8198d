"""The manual's examples. `extending.md` has a test of its own."""

import json
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pandas
import pytest
import typer
from model_helpers import serve

import keras_dcnlg as dcnlg
from keras_dcnlg.cli import app

HOME = Path(__file__).parents[2]
PAGES = [
    HOME / "README.md",
    HOME / "CHANGELOG.md",
    HOME / "export" / "README.md",
    *sorted((HOME / "docs").rglob("*.md")),
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (HOME / page).read_text(encoding="utf-8"), re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ")
    return [shlex.split(line, comments=True) for line in re.findall(r"(?:^|[ (])dcnlg ([^|)\n]+)", lines, re.M)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(HOME)))
def test_commands_and_settings_parse_and_links_lead_somewhere(page):
    for words in commands(page):
        command = typer.main.get_command(app)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(command.name, words)
    for settings in blocks(page, "toml"):
        if page.name in ("wording.md", "numbers.md", "approving.md"):
            assert dcnlg.Wording.from_toml(settings, page.name).columns
        else:
            assert dcnlg.Config().with_toml(settings, page.name) != dcnlg.Config()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


def test_the_reference_has_every_command_and_its_generated_pages_are_current():
    listed = (HOME / "docs" / "commands.md").read_text(encoding="utf-8")
    assert [name for name in typer.main.get_command(app).commands if f"`{name} " not in listed] == []
    for name, page in runpy.run_path(HOME / "docs" / "generate.py")["PAGES"].items():
        assert (HOME / "docs" / name).read_text(encoding="utf-8") == page(), "Run `make docs`."
    settings = (HOME / "docs" / "settings.md").read_text(encoding="utf-8")
    assert [key for key in dcnlg.Config.names() if f"`{key}`" not in settings] == []


@pytest.mark.slow
@pytest.mark.promise
def test_the_commands_lead_from_a_spreadsheet_to_a_served_text(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {"name": f"Boat{n}", "home port": f"Port{n}", "description": f"Boat{n} sails from Port{n}."} for n in range(90)
    ]
    boats = pandas.DataFrame(rows)
    boats.to_excel("boats.xlsx", index=False)
    boats.iloc[:3, :2].to_csv("new-boats.csv", index=False)
    boats.iloc[:3, :2].to_excel("new-boats.xlsx", index=False)
    corrections = boats[:5].replace("sails from", "docks at", regex=True)
    for name in ("corrected-boats.csv", "corrections.csv"):
        corrections.to_csv(name, index=False)
    Path("texts.txt").write_text("\n".join(boats["description"]), encoding="utf-8")

    done, placeholders = {}, {"DATA": "boats.xlsx", "RUN": "run"}
    for page in ("README.md", "docs/spreadsheets.md", "docs/evaluation.md", "docs/inspecting.md"):
        for words in (tuple(placeholders.get(word, word) for word in line) for line in commands(page)):
            if words not in done and words[:2] != ("ratings", "read"):  # That needs sheets that people filled in.
                done[words] = cli(*words)
                assert done[words].returncode == 0, (words, done[words].stderr)
                if words[0] == "wording":
                    pandas.read_excel(words[-1]).assign(status="approved").to_excel(words[-1], index=False)
    assert done["generate", "run", "new-boats.xlsx"].stdout.startswith("Boat0 sails from Port0.\n")
    (body,) = (
        json.loads(one)
        for one in re.findall(r"-d '(.*?)'", "".join(blocks("docs/deployment.md", "sh")), re.S)
        if "records" in one
    )
    (row,) = serve("serving/boats/1", body["instances"], body["signature_name"])
    assert row["text"] == "MV Osvik docks at Kelmere."

    shutil.rmtree("run2")
    names = {"dcnlg": dcnlg, "examples": dcnlg.read("boats.xlsx")}
    for page in ("docs/updating.md", "docs/evaluation.md"):
        exec("".join(blocks(page, "python")), names)
    assert dcnlg.load("run2").generate(names["examples"][9:10])[0].text == "Boat9 docks at Port9."


@pytest.mark.slow
def test_the_python_examples_train_log_and_export(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks("README.md", "python") + blocks("docs/inspecting.md", "python")), {})
    assert re.search(r"Example Bridge is \w+ of granite.", capsys.readouterr().out)
    assert (tmp_path / "logs" / "root" / "vectors.tsv").is_file()
    rows = serve("serving/bridges/1", json.loads((HOME / "export" / "request.json").read_text())["instances"])
    assert [(row["error"], row["missing"]) for row in rows] == [("", 0)] * 2
