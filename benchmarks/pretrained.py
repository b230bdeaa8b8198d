"""Train with a pretrained root, and score the small models, the pretrained root alone and the cascade.

Usage: python benchmarks/pretrained.py TRAIN TEST --out RUN [--pretrained MODEL] [flags of `dcnlg train`]

Without --pretrained, it gives the baseline. A finished RUN is only scored. The texts are written beside it.
"""

import json

from commands import parser_for, trained
from results import report

import keras_dcnlg as dcnlg

SYSTEMS = {"small": "the small models", "pretrained": "the pretrained root", "cascade": "the cascade"}
BASELINE = {"baseline": "no pretrained root"}


def main() -> None:
    parser = parser_for(__doc__, "train", "test", "--out")
    parser.add_argument("--name", default="Data", help="What the rows call the data.")
    parser.add_argument("--recipe")
    parser.add_argument("--pretrained")
    parser.add_argument("--systems", nargs="+", choices=list(SYSTEMS), default=list(SYSTEMS))
    options, flags = parser.parse_known_args()
    flags += ["--pretrained", options.pretrained] if options.pretrained else []
    if (seconds := trained(options.out, options.train, *flags)) and options.pretrained:
        command = f"`dcnlg train --pretrained {options.pretrained}` on {options.name}"
        report("waiting", {"Command": command, "Seconds": seconds})
    systems = {name: SYSTEMS[name] for name in options.systems} if options.pretrained else BASELINE

    dcnlg.load_tensorflow(large_model=True)
    cascade = dcnlg.load(options.out)
    examples = dcnlg.read(options.test, columns=cascade.config.data.columns)
    for name, system in systems.items():
        results = (cascade.small() if name == "small" else cascade).generate(examples, flat=name == "pretrained")
        scores = dcnlg.evaluate(examples, results, options.recipe, metrics="bleu")
        counts = {
            "By the pretrained root": sum(result.expert == "pretrained" for result in results),
            "With a pattern": sum(bool(result.patterns) for result in results),
            "Flagged": sum(bool(result.faults) for result in results),
        }
        row = {"System": f"{options.name}: {system}", "BLEU": scores["bleu"]}
        row |= {part.title(): scores[part]["bleu"] if part in scores else None for part in ("seen", "unseen")}
        report("pretrained", row | {heading: f"{count / len(results):.0%}" for heading, count in counts.items()})
        lines = (json.dumps([one.expert, one.text, list(map(str, one.review))], ensure_ascii=False) for one in results)
        options.out.with_suffix(f".{name}.jsonl").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
