"""Train on a table with new rows held out, and measure how faithful the texts are, without `strict`.

Usage: python benchmarks/tables.py --out RUN [--csv FILE --text COLUMN [--first-sentence]] [--split dev]

With no `--csv` the table is the synthetic catalogue of 3,000 rows. The baseline takes the training row that is most
like the new one, and swaps its values in the text for the new row's. A finished run in RUN is not trained again.
"""

import calendar
import re
from collections import Counter
from pathlib import Path

from catalogue import catalogue
from commands import parser_for
from corpora import cells_of, first_sentences, table_splits
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.analysis.vocabulary import NEVER, USUALLY
from keras_dcnlg.runs import is_finished
from keras_dcnlg.startup import load_tensorflow
from keras_dcnlg.values.keys import FLAG


def pattern_of(value: str) -> str:
    return rf"(?<![\w.,]){re.escape(value)}(?!\w|[.,]\d)"


def fill_in_nearest(train: list[dcnlg.Example], test: list[dcnlg.Example]) -> list[str]:
    """Nearest by the columns that are filled, and then by the values that they share."""
    known = [(cells_of(example), example.references[0]) for example in train]
    texts = []
    for new in map(cells_of, test):
        old, text = max(known, key=lambda row: (-len(new.keys() ^ row[0].keys()), len(new.items() & row[0].items())))
        swaps = {old[column].lower(): new[column] for column in old if column in new}
        pattern = "|".join(map(pattern_of, sorted(swaps, key=len, reverse=True)))
        texts.append(
            re.sub(pattern, lambda found, swaps=swaps: swaps.get(found[0].lower(), found[0]), text, flags=re.I)
        )
    return texts


def faithfulness(test: list[dcnlg.Example], texts: list[str], said: dict[str, int]) -> dict[str, object]:
    required, unmentioned, unsupported = [], 0, Counter[str]()
    for cells, text in zip(map(cells_of, test), texts, strict=True):
        for column, value in cells.items():
            found = bool(re.search(pattern_of(value), text, re.I))
            if said.get(column, USUALLY) == USUALLY and not re.fullmatch(FLAG, value):
                required.append(found)
            unmentioned += found and said.get(column) == NEVER
        given = {word for kind in (r"\w+", r"\d+") for word in re.findall(kind, " ".join(cells.values()).lower())}
        suspects = re.findall(
            rf"\d+|(?i:\b(?:{'|'.join(calendar.month_name[1:])}|s?he|his|her)\b)|(?<=[^.] )[A-Z]\w+", text
        )
        unsupported.update(word for word in suspects if word.lower() not in given)
    return {
        "BLEU": dcnlg.evaluate(test, texts, metrics="bleu")["bleu"],
        "Required values that are verbatim": f"{sum(required)} of {len(required)}",
        "Unmentioned cells that are said": unmentioned,
        "Unsupported words": unsupported.total(),
    }


def main() -> None:
    parser = parser_for(__doc__, "--out")
    parser.add_argument("--csv", type=Path)
    parser.add_argument("--text", default="description")
    parser.add_argument("--first-sentence", action="store_true", help="Cut each text after its first sentence.")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options = parser.parse_args()

    examples = dcnlg.read(options.csv or catalogue(3000), text=options.text)
    splits = table_splits(first_sentences(examples) if options.first_sentence else examples)

    load_tensorflow()
    if not is_finished(options.out):
        dcnlg.train(splits["train"], splits["dev"], out=options.out, resume=True)
    ensemble, rows = dcnlg.load(options.out), splits[options.split]
    said = ensemble.root.preprocessor.vocabulary.said
    systems = {
        "ours": [result.text for result in ensemble.generate(rows)],
        "the nearest text": fill_in_nearest(splits["train"], rows),
    }
    (options.out / f"{options.split}.txt").write_text("\n".join(systems["ours"]) + "\n", encoding="utf-8")
    for name, texts in systems.items():
        report("other-tables", {"System": f"{options.out.name.capitalize()}: {name}"} | faithfulness(rows, texts, said))


if __name__ == "__main__":
    main()
