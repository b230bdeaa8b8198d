"""Run every benchmark that the manual quotes, and write its rows into the manual's tables.

Usage: python benchmarks/run.py DATA_DIR --out DIR --peer PYTHON [JOB ...]

A job's output is kept in DIR, and a finished job does not run again. To measure new code, use an empty DIR.
"""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from commands import parser_for
from results import rows_in, write_rows

from keras_dcnlg.storage import write_whole

HOME = Path(__file__).parent
PAGES = sorted((HOME.parent / "docs").rglob("*.md"))


class Job(NamedTuple):
    arguments: Sequence[object]  # Python's.
    needs: Sequence[str] = ()  # The jobs whose runs or exports it reads.


def jobs_for(data: Path, out: Path, peer: str) -> dict[str, Job]:
    """The jobs by name, the quickest first."""

    def job(script: str, *arguments: object, needs: Sequence[str] = ()) -> Job:
        return Job([HOME / f"{script}.py", *arguments], needs)

    def corpus(name: str, *settings: str) -> Job:
        return job("real_tables", data, "--out", out, "--corpora", name, *assignments(*settings))

    def export(run: str, signature: str = "serving_default") -> Job:
        return Job(["-m", "keras_dcnlg", "export", out / run, served(run).parent, "--signatures", signature], [run])

    def served(run: str) -> Path:
        return out / f"{run}-serving" / "1"

    def speed(run: str, title: str, inputs: Path, lengths: object, *flags: str) -> Job:
        against = "--peer", peer, lengths, out / "t5-small-ctranslate2"
        return job("generation_speed", served(run), inputs, "--name", title, *against, *flags, needs=[f"{run}-export"])

    def update(run: str, train: str, dev: str, fact: str, old: str, new: str) -> Job:
        change = "--fact", fact, "--old", old, "--new", new, "--out", out / f"{run}-updated"
        return job("updates", out / run, data / run / train, data / run / dev, *change, needs=[run])

    def cascade(run: str, title: str, train: Path, test: Path, recipe: str, *flags: object) -> Job:
        return job("pretrained", train, test, "--out", out / run, "--name", title, "--recipe", recipe, *flags)

    def assignments(*settings: str) -> list[str]:
        return [word for setting in settings for word in ("--set", setting)]

    web, e2e, viggo, few = (data / name for name in ("webnlg2017", "e2e", "viggo", "few_shot"))
    bios, web_run, t5 = (
        data / "wikibio/table/wikibio-mini.csv",
        out / "webnlg2017",
        data / "outputs/webnlg2017/t5-small.txt",
    )
    of_run, of_export = {"needs": ["webnlg2017"]}, {"needs": ["webnlg2017-export"]}
    flat = "decoding.free=true", "hierarchy.branches=[]", "training.logged_inputs=0"
    flan = "--pretrained", "google/flan-t5-base", "--systems", "small", "cascade", "--dev", web / "dev"
    flan += (*assignments("pretrained.epochs=0.4", "pretrained.batch_size=16", "pretrained.learning_rate=3e-4"),)
    few_viggo = few / "viggo_50.csv", viggo / "test.csv", "e2e"
    few_webnlg = few / "webnlg_100.jsonl", few / "webnlg_dev_218.jsonl", "webnlg2017"
    teacher, free = ("--pretrained", "google-t5/t5-small"), assignments("decoding.free=true")
    unlabelled = "--unlabelled", few / "webnlg_unlabelled_2000.jsonl"
    outputs = (data / "outputs" / "e2e" / f"{name}.tsv" for name in ("tuda", "slug", "tgen"))
    return {
        "attention": job("attention_cost"),
        "err-dev": job("err", "--webnlg", web / "dev"),
        "err": job("err", "--webnlg", web / "test", "--e2e", e2e / "testset_w_refs.csv", *outputs),
        **{name: corpus(name) for name in ("games", "contracts", "viggo", "webnlg2017")},
        **{f"{run}-export": export(run) for run in ("viggo", "webnlg2017")},
        "viggo-faults": job("seeded_faults", out / "viggo", viggo / "dev.csv", needs=["viggo"]),
        "webnlg2017-faults": job("seeded_faults", web_run, web / "dev", **of_run),
        "ratings": job("ratings", web_run, data / "ratings" / "webnlg2017.jsonl", **of_run),
        "mixed-relations": job("mixed_relations", web_run, web / "dev", "--seed", 1, "--count", 50, **of_run),
        "viggo-speed": speed("viggo", "ViGGO", viggo / "train.csv", "-"),
        "webnlg2017-speed": speed("webnlg2017", "WebNLG", web / "test", t5),
        "training-speed": job("training_speed", web, "--peer", peer),
        "delays": job(
            "delays", web_run, web / "dev", "--table", out / "viggo", viggo / "train.csv", needs=["webnlg2017", "viggo"]
        ),
        **{
            f"ops-{mode}": job("op_times", mode, served("webnlg2017"), web, **of_export)
            for mode in ("batched", "alone")
        },
        "ops-training": job("op_times", "training", web_run, web, **of_run),
        "stages": job("training_stages", viggo / "train.csv", viggo / "dev.csv"),
        **{f"learning-{rows}": job("learning_patterns", rows, "--out", out / "learning") for rows in (1000, 100_000)},
        **{name: corpus(name, *flat) for name in ("e2e", "cs_restaurants", "myntra", "advertisegen")},
        "viggo-update": update(
            "viggo", "train.csv", "dev.csv", "has_multiplayer=yes", "is a multiplayer game", "lets friends join in"
        ),
        "e2e-update": update("e2e", "trainset.csv", "devset.csv", "near", "(located )?near", "a short walk from"),
        "empty-cells": job("empty_cells"),
        "catalogue": job("tables", "--out", out / "catalogue"),
        "biographies": job("tables", "--out", out / "biographies", "--csv", bios, "--text", "article"),
        "many-experts": job("many_experts", web, web_run, "--out", out / "many-experts", **of_run),
        "stream": job("endurance", "stream", web_run, web, **of_run),
        **{name: job("endurance", name, served("webnlg2017"), web, **of_export) for name in ("threads", "limits")},
        "paper-webnlg": job("divide_and_conquer", "webnlg2017", web, "--out", out / "paper-webnlg"),
        "paper-wikibio": job("divide_and_conquer", "wikibio", bios, "--out", out / "paper-wikibio"),
        "field-order": job("field_order", e2e, "--out", out / "field-order"),
        "winners": job("winners", data / "games", "--out", out / "winners"),
        "long-inputs": job("long_inputs", data / "rotowire", "--out", out / "long-inputs"),
        "experts-mix": job(
            "hierarchy", "--webnlg", web, "--e2e", e2e, "--biographies", bios, "--out", out / "experts-mix"
        ),
        "experts": job("hierarchy", "--webnlg", web, "--out", out / "experts", "--seeds", 0, 1, 2),
        "scale": job("scale", 580_000, "--out", out / "scale"),
        "few-viggo-alone": cascade("few-viggo-alone", "ViGGO, 50 rows, patterns", *few_viggo),
        "few-viggo": cascade("few-viggo", "ViGGO, 50 rows, patterns", *few_viggo, *teacher, "--systems", "small"),
        "few-viggo-free": cascade("few-viggo-free", "ViGGO, 50 rows, word by word", *few_viggo, *teacher, *free),
        "few-webnlg-alone": cascade("few-webnlg-alone", "WebNLG, 100 inputs", *few_webnlg),
        "few-webnlg": cascade("few-webnlg", "WebNLG, 100 inputs", *few_webnlg, *teacher, *unlabelled),
        "few-webnlg-export": export("few-webnlg", "flat"),
        "pretrained-speed": speed("few-webnlg", "Our T5-small root", web / "test", t5, "--pretrained"),
        "flan": cascade("flan", "WebNLG", web / "train", web / "test", "webnlg2017", *flan),
    }


def run_job(name: str, jobs: Mapping[str, Job], out: Path, pages: Sequence[Path]) -> None:
    """Run a job and those that it needs, unless they have finished, and write their rows."""
    if not (output := out / "finished" / f"{name}.txt").exists():
        for needed in jobs[name].needs:
            run_job(needed, jobs, out, pages)
        print(f"Running {name}.", file=sys.stderr)
        process = subprocess.run([sys.executable, *map(str, jobs[name].arguments)], stdout=subprocess.PIPE, check=False)
        if process.returncode:
            raise SystemExit(f"The job {name} failed. The same command goes on from there.")
        write_whole(output, process.stdout)
    write_rows(rows_in(output.read_text(encoding="utf-8")), pages)


def main() -> None:
    parser = parser_for(__doc__, "data", "--out", "--peer")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help="By default, all.")
    options = parser.parse_intermixed_args()
    jobs = jobs_for(options.data, options.out, options.peer)
    if unknown := [name for name in options.jobs if name not in jobs]:
        parser.error(f"there is no job {unknown[0]}. The jobs are: {' '.join(jobs)}")
    for name in options.jobs or jobs:
        run_job(name, jobs, options.out, PAGES)


if __name__ == "__main__":
    main()
