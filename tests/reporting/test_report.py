import dataclasses
import json
import re
import shutil

import pytest
from helpers import MARKUP, write_jsonl
from playwright.sync_api import expect, sync_playwright
from tables import by_patterns, examples_of, harbour

import keras_dcnlg as dcnlg

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
CLOSING = "</script><script>document.title='run'</script>"


@pytest.fixture(scope="module")
def examples(dev):
    hostile = dcnlg.Example([("🌉_Bridge", "location", MARKUP), ("🌉_Bridge", "surveyCode", CLOSING)], [CLOSING])
    return [dataclasses.replace(hostile, id=MARKUP, category=MARKUP), dcnlg.Example(dev[0].triples), *dev]


@pytest.fixture(scope="module")
def terse(ensemble):
    """It has no room for all the values of a large input."""
    return ensemble.with_decoding(max_tokens=20)


@pytest.fixture(scope="module")
def report(terse, examples, tmp_path_factory):
    return dcnlg.reporting.write_report(terse, examples, tmp_path_factory.mktemp("page") / "a.html", title=CLOSING)


def outputs_in(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text(encoding="utf-8"))[1])


def test_the_page_holds_every_text_with_the_worst_first(report, terse, examples):
    outputs, results, page = outputs_in(report), terse.generate(examples), report.read_text(encoding="utf-8")
    assert sorted(output["row"] for output in outputs) == list(range(len(examples)))
    for output in outputs:
        result = results[output["row"]]
        assert "".join(run for run, _ in output["pieces"]) == result.text
        assert [run for run, value in output["pieces"] if value] == [result.text[a:b] for a, b, _ in result.spans]
    ranks = [(-len(one["review"]), -len(one["missing"]), one["chrf"]) for one in outputs if one["references"]]
    assert ranks == sorted(ranks)
    scored = [examples[0], *examples[2:]]
    assert f">{dcnlg.evaluate(scored, terse.generate(scored))['bleu']:.2f}<" in page
    assert (page.count("<script"), page.count("<img"), re.findall(r'(?:src|href)="[^#]', page)) == (2, 0, [])


def test_a_relation_that_no_training_text_says_is_not_flagged(report, terse, examples):
    results, flagged = terse.generate(examples), {one["row"]: one["missing"] for one in outputs_in(report)}
    assert (results[0].missing, flagged[0]) == ((CLOSING,), [])
    for row, result in enumerate(results[1:], 1):
        assert flagged[row] == [value for value in result.missing if not value.startswith("SC-")]
    assert any(flagged.values())
    assert "not flagged: <i>surveyCode</i>" in report.read_text(encoding="utf-8")


def test_each_texts_chrf_follows_the_recipe(terse, dev, tmp_path):
    (result,) = terse.generate(dev[:1])
    shouting = [dcnlg.Example(dev[0].triples, [result.text.upper()])]
    for recipe, is_match in (("e2e", True), (None, False)):
        (output,) = outputs_in(dcnlg.reporting.write_report(terse, shouting, tmp_path / "a.html", recipe=recipe))
        assert (output["chrf"] == 100) == is_match


def test_training_inputs_are_counted_and_a_breakdown_needs_two_groups(terse, train, dev, tmp_path):
    examples = [dcnlg.Example(one.triples, one.references) for one in (*train[:3], *dev[:9])]
    page = dcnlg.reporting.write_report(terse, examples, tmp_path / "a.html").read_text(encoding="utf-8")
    assert "trained on 3 of them" in page
    assert (">category</th>" in page, ">size</th>" in page) == (False, True)


@pytest.mark.slow
def test_the_command_takes_data_with_no_references_or_none_at_all(cli, run, dev, tmp_path):
    out, data = tmp_path / "new" / "page.html", write_jsonl(tmp_path / "bare.jsonl", [dcnlg.Example(dev[0].triples)])
    assert cli("report", run, data, "--out", out).stdout == f"{out}\n"
    assert [output["chrf"] for output in outputs_in(out)] == [None]
    assert cli("report", run, "--out", out).returncode == 0
    assert len(outputs_in(out)) == 400
    assert "trained on 400 of them" in out.read_text(encoding="utf-8")


@pytest.mark.skipif(BROWSER is None, reason="Chromium is not on the PATH")
@pytest.mark.slow
def test_a_browser_filters_the_texts_and_runs_no_markup(report, terse, examples):
    results = terse.generate(examples)
    with sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=BROWSER).new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.goto(report.as_uri())
        articles = page.locator("article")

        def shows(count):
            expect(page.locator("#count")).to_have_text(f"{count} of {len(examples)}")
            expect(articles).to_have_count(min(count, 50))

        shows(len(examples))
        page.get_by_text("Show more").click()
        expect(articles).to_have_count(100)
        page.get_by_label("Category").select_option("Ferry")
        shows(30)
        page.get_by_label("Size").select_option("2")
        shows(sum(one.category == "Ferry" and len(one.triples) == 2 for one in examples))
        page.get_by_label("Category").select_option("")
        page.get_by_label("Size").select_option("")
        page.get_by_label("Expert").select_option("1")
        shows(sum(result.expert.startswith("1") for result in results))
        page.get_by_label("Expert").select_option("")
        page.get_by_label("Review").select_option("truncated")
        shows(sum(result.truncated for result in results))
        expect(articles.first.locator(".doubt").last).to_have_text("the text hit the length limit")
        page.get_by_label("Review").select_option("passed")
        shows(sum(not result.review for result in results))
        page.get_by_label("Review").select_option("")
        page.get_by_label("Missing values only").check()
        faulty = [output["missing"] for output in outputs_in(report) if output["missing"]]
        shows(len(faulty))
        assert set(articles.first.locator(".missing").all_inner_texts()) == set(faulty[0])
        page.get_by_label("Missing values only").uncheck()
        page.get_by_label("Search").fill("ONERROR 🌉")
        shows(1)
        expect(articles.locator("mark")).to_have_text(["🌉 Bridge", MARKUP])
        expect(articles.locator(".triples")).to_contain_text(CLOSING)
        page.get_by_label("Search").fill("")
        page.get_by_label("Order").select_option("given")
        expect(articles.nth(2)).to_contain_text("dev-1 ")
        assert (page.title(), page.locator("img").count(), faults) == (CLOSING, 0, [])


@pytest.mark.skipif(BROWSER is None, reason="Chromium is not on the PATH")
@pytest.mark.slow
def test_a_browser_lists_a_tables_patterns_with_their_texts(tmp_path):
    rows, own = examples_of(harbour, 40, seed=1), {"text": f"{MARKUP} Call ahead.", "place": "last"}
    ensemble = by_patterns(examples_of(harbour, 100)).with_wording(dcnlg.Wording(patterns=[own]))
    unsold = sum("Fuel is not sold." in one.text for one in ensemble.generate(rows))
    with sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=BROWSER).new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(dcnlg.reporting.write_report(ensemble, rows, tmp_path / "a.html").as_uri())
        page.locator("#pattern-list tr", has_text="Fuel is not sold.").get_by_role("button").click()
        expect(page.locator("#count")).to_have_text(f"{unsold} of 40")
        expect(page.locator("article .used", has_text="Fuel is not sold.")).to_have_count(unsold)
        expect(page.locator("article .used", has_text=MARKUP)).to_have_count(unsold)
        assert (0 < unsold < 40, page.locator("img").count(), faults) == (True, 0, [])
