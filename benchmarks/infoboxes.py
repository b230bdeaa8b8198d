"""Synthetic infoboxes with first sentences, in WikiBio's format and shape.

Like its articles they have about 20 fields, 53 words in the box and 26 in the sentence. Fields, the words of values and
the sentences' own words all have long tails.
"""

import random
from itertools import accumulate
from pathlib import Path

FIELDS, VALUE_WORDS, FREE_WORDS, KINDS = 7000, 400_000, 60_000, 300
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
MONTHS = ["january", "march", "april", "june", "july", "october", "december"]
LINKS = ["who is known for", "and", "with", "in", "of", "from", "at", ", later"]


def word(number: int) -> str:
    rest, last = divmod(number, len(SYLLABLES))
    return (word(rest) if rest else "") + SYLLABLES[last]


class Zipf:
    def __init__(self, count: int, ending: str, rng: random.Random) -> None:
        self.words, self.rng = [word(number) + ending for number in range(count)], rng
        self.bounds = list(accumulate(1 / (rank + 3) for rank in range(count)))

    def __call__(self, count: int) -> list[str]:
        return self.rng.choices(self.words, cum_weights=self.bounds, k=count)


def write_infoboxes(folder: Path, count: int) -> Path:
    """Write `train.box` and `train.summary`, and return the first."""
    rng = random.Random(0)
    fields, values, free = Zipf(FIELDS, "x", rng), Zipf(VALUE_WORDS, "n", rng), Zipf(FREE_WORDS, "s", rng)
    kinds = Zipf(KINDS, "ist", rng)
    usual_fields = {kind: fields(30) for kind in kinds.words}
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "train.box").open("w") as boxes, (folder / "train.summary").open("w") as sentences:
        for _ in range(count):
            (kind,) = kinds(1)
            date = [str(rng.randint(1, 28)), rng.choice(MONTHS), str(rng.randint(1800, 2000))]
            box = {"name": values(2), "birth_date": date, "occupation": [kind]}
            others = dict.fromkeys([*usual_fields[kind][: rng.randint(6, 24)], *fields(3)])
            box |= {name: values(rng.choice((1, 2, 2, 3, 3, 6))) for name in others}
            text = [*box["name"], "( born", *date, ") is a", *free(1), kind]
            for name in list(others)[: rng.randint(1, 5)]:
                text += [LINKS[sum(name.encode()) % len(LINKS)], *free(rng.randint(0, 1)), *box[name]]
            cells = (f"{name}_{place}:{one}" for name, words in box.items() for place, one in enumerate(words, 1))
            print("\t".join(cells), file=boxes)
            print(*text, ".", file=sentences)
    return folder / "train.box"
