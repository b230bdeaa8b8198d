"""The bundled samples, which are synthetic: triples about bridges, cafés, ferries and board games, and a table."""

import datetime
import random
import tomllib
from importlib import resources
from typing import Any, Literal

from keras_dcnlg.data.example import Example, Triple
from keras_dcnlg.display import Listing
from keras_dcnlg.errors import InputError, suggest

SIZES = {"train": 800, "dev": 120, "test": 120}
MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
FERRY_ROWS = {"train": 300, "test": 40}
_STARTS, _ENDS = ("Kel", "Tar", "Wyn", "Os", "Bren", "Lor", "Al", "Dun"), ("mere", "vik", "holm", "ness", "by", "sund")


def sample(split: Literal["train", "dev", "test"] = "train") -> list[Example]:
    """Return one split of the synthetic sample, the same on every call. Each input has three references."""
    if split not in SIZES:
        raise InputError(f"the sample has no split '{split}'. {suggest(split, SIZES)}")
    grammar = tomllib.loads(resources.files(__package__).joinpath("synthetic.toml").read_text(encoding="utf-8"))
    writer = _Writer(grammar.pop("names"), random.Random(split))
    domains = list(grammar.values())
    return Listing(writer.example(domains[row % len(domains)], f"{split}-{row + 1}") for row in range(SIZES[split]))


class _Writer:
    """Makes up examples from the grammar in `synthetic.toml`."""

    def __init__(self, syllables: dict[str, list[str]], rng: random.Random) -> None:
        self.syllables, self.rng = syllables, rng

    def example(self, domain: dict[str, Any], id: str) -> Example:
        rng = self.rng
        subject, name = self._value(domain["subjects"])
        spoken = [relation for relation, fact in domain["facts"].items() if fact["wordings"]]
        chosen = rng.sample(spoken, rng.randint(1, len(spoken)))
        triples, predicates, asides = [], [], []
        for relation, fact in domain["facts"].items():
            if relation not in chosen and (fact["wordings"] or rng.random() < 0.5):
                continue
            value, said = self._value(fact["values"])
            triples.append(Triple(subject, relation, value))
            if fact["wordings"]:
                predicates.append([wording.format(said) for wording in fact["wordings"]])
            if (aside := fact.get("then")) and rng.random() < 0.4:
                other, other_said = self._value(aside["values"])
                triples.append(Triple(value, aside["relation"], other))
                asides.append([wording.format(other_said, subject=said) for wording in aside["wordings"]])
        rng.shuffle(triples)
        references = tuple(self._text(name, predicates, asides) for _ in range(3))
        return Example(tuple(triples), references, id, domain["category"])

    def _value(self, patterns: list[str]) -> tuple[str, str]:
        """Return a value as the data has it, and as a text says it."""
        rng, pattern = self.rng, self.rng.choice(patterns)
        if pattern == "{date}":
            date = datetime.date(rng.randint(1880, 2020), rng.randint(1, 12), rng.randint(1, 28))
            return date.isoformat(), _in_words(date)
        value = pattern.format(
            name="".join(rng.choice(choices) for choices in self.syllables.values()),
            number=rng.randint(100, 990),
            small=rng.randint(12, 90),
            year=rng.randint(1950, 2024),
        )
        return value, value.partition("_(")[0].translate(str.maketrans("_", " ", "()"))

    def _text(self, name: str, predicates: list[list[str]], asides: list[list[str]]) -> str:
        rng = self.rng
        left = [rng.choice(wordings) for wordings in predicates]
        if rng.random() < 0.2:
            rng.shuffle(left)
        sentences: list[str] = []
        while left:
            size = rng.choice([1, 2, 2, 2, 2, 3])
            (*others, last), left = left[:size], left[size:]
            subject = "It" if sentences else name
            if len(others) == 1 and not sentences and rng.random() < 0.2:
                sentences.append(f"{subject}, which {others[0]}, {last}.")
            else:
                sentences.append(f"{subject} {', '.join(others)} and {last}." if others else f"{subject} {last}.")
        return " ".join(sentences + [rng.choice(wordings) for wordings in asides])


def ferry_rows(split: str) -> list[dict[str, str]]:
    """Return one split of the sample table, the same on every call. Each row has a `text`."""
    rng = random.Random(split)
    return [_ferry(rng) for _ in range(FERRY_ROWS[split])]


def _ferry(rng: random.Random) -> dict[str, str]:
    port, *stops = rng.sample([start + end for start in _STARTS for end in _ENDS], rng.randint(2, 4))
    name = rng.choice(["MV ", "Lady ", "Spirit of "]) + "".join(map(rng.choice, (_STARTS, _STARTS, _ENDS))).title()
    kind, fare = rng.choice(["car ferry", "catamaran", "island ferry"]), rng.randrange(350, 9000, 50) / 100
    launched = datetime.date(1960, 1, 1) + datetime.timedelta(rng.randrange(22_000))
    before, after = rng.sample(range(20_000, 90_000), 2)
    listed = " and ".join(filter(None, [", ".join(stops[:-1]), stops[-1]]))
    # No column has the weekday, so new texts must do without it.
    day = rng.choice(["", "", " on Mondays", " on Fridays", " on Sundays"])
    pets = rng.choice([("yes", "Pets are welcome."), ("no", "Pets are not allowed.")])
    trend = f"{'rose' if after > before else 'fell'} {abs(after - before) / before:.0%} to {after:,}"
    optional = [
        ({"stops": "; ".join(stops)}, f"It calls at {listed}{day}."),
        ({"launched": str(launched)}, f"It was launched on {_in_words(launched)}."),
        ({"fare": str(fare)}, f"{rng.choice(['A ticket costs', 'A ticket costs', 'The fare is'])} €{fare:.2f}."),
        ({"passengers before": str(before), "passengers now": str(after)}, f"Passenger numbers {trend}."),
        ({"pets": pets[0]}, pets[1]),
    ]
    row = {"name": name, "kind": kind, "home port": port}
    text = f"{name} is {'an' if kind[0] == 'i' else 'a'} {kind} that sails from {port}."
    for cells, sentence in optional:
        is_filled = rng.random() < 0.75
        row |= cells if is_filled else dict.fromkeys(cells, "")
        text += f" {sentence}" * is_filled
    return row | {"text": text}


def _in_words(date: datetime.date) -> str:
    return f"{date.day} {MONTHS[date.month - 1]} {date.year}"  # Not strftime, whose months follow the locale.
