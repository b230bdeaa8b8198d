"""A synthetic product catalogue: prices, units, codes, empty cells, and a column that its texts never mention."""

import random

UNMENTIONED = "shelf"
SYLLABLES = ["ar", "bel", "cor", "dun", "el", "fen", "gal", "hol", "is", "jor", "kel", "lum", "mor", "nev", "os", "pil"]
KINDS = ["kettle", "desk lamp", "backpack", "speaker", "tent", "blender", "office chair", "heater", "drill", "monitor"]
COLOURS = ["black", "white", "slate grey", "navy", "olive", "red", "orange", "cream", "silver", "ice blue"]
MATERIALS = ["steel", "oak", "aluminium", "recycled plastic", "nylon", "bamboo", "glass"]
# Predicates that follow the product's name or "It".
WORDINGS = {
    "price": ["costs {}", "is priced at {}", "sells for {}", "can be yours for {}", "retails at {}"],
    "weight": ["weighs {}", "has a weight of {}", "tips the scales at {}"],
    "width": ["is {} cm wide", "measures {} cm across", "has a width of {} cm"],
    "height": ["is {} cm tall", "stands {} cm high", "has a height of {} cm"],
    "colour": ["comes in {}", "is finished in {}", "is available in {}"],
    "material": ["is made of {}", "is built from {}", "has a body of {}"],
    "power": ["draws {} W", "is rated at {} W", "runs on {} W"],
    "code": ["has the order code {}", "is listed as {}", "can be ordered as {}"],
    "warranty": ["has a {}-year warranty", "is covered for {} years", "carries a warranty of {} years"],
}
FLAGS = {
    "waterproof": {
        "yes": ["is waterproof", "is fully waterproof", "keeps water out"],
        "no": ["is not waterproof", "must be kept dry"],
    }
}
OPENINGS = [
    "The {name} is a {kind} from {brand}.",
    "{brand} makes the {name}, a {kind}.",
    "Meet the {name} {kind} by {brand}.",
]


def catalogue(size: int, seed: int = 0, filled: float = 0.7, shuffled: float = 0.4) -> list[dict[str, str]]:
    """Rows with a `description`. No two have the same name.

    `filled` is the share of the optional cells that are, and `shuffled` of the texts that leave the columns' order.
    """
    rng = random.Random(seed)
    brands = [f"{_word(rng)} {rng.choice(['Works', 'Home', '& Co', 'Labs'])}" for _ in range(40)]
    return [
        _row(rng, f"{_word(rng)} {rng.choice('XSMG')}{number + 100}", rng.choice(brands), filled, shuffled)
        for number in range(size)
    ]


def _word(rng: random.Random) -> str:
    return "".join(rng.sample(SYLLABLES, 3)).title()


def _row(rng: random.Random, name: str, brand: str, filled: float, shuffled: float) -> dict[str, str]:
    cells = {
        "price": rng.choice(
            [f"${rng.randint(5, 900)}.{rng.choice(['00', '50', '99'])}", f"€{rng.randint(1000, 4000):,}"]
        ),
        "weight": rng.choice([f"{rng.uniform(0.2, 30):.2f} kg", f"{rng.randint(80, 990)} g"]),
        "width": str(rng.randint(10, 60)),
        "height": str(rng.randint(10, 60)),
        "colour": rng.choice(COLOURS),
        "material": rng.choice(MATERIALS),
        "power": str(rng.randrange(20, 2400, 10)),
        "code": rng.choice([f"{rng.randint(0, 9999):05}", f"{_word(rng)[:2].upper()}_{rng.randint(1, 999):03}-b"]),
        "warranty": str(rng.randint(2, 5)),
        "waterproof": rng.choice(["yes", "no"]),
    }
    cells = {column: value if column == "price" or rng.random() < filled else "" for column, value in cells.items()}
    head = {"name": name, "kind": rng.choice(KINDS), "brand": brand}
    left = [
        rng.choice(FLAGS[column][value] if column in FLAGS else WORDINGS[column]).format(value)
        for column, value in cells.items()
        if value
    ]
    if rng.random() < shuffled:
        rng.shuffle(left)
    sentences = [rng.choice(OPENINGS).format(**head).replace(" a office", " an office")]
    while left:
        size = rng.choice([1, 2, 2, 3])
        (*others, last), left = left[:size], left[size:]
        sentences.append(f"It {', '.join(others)} and {last}." if others else f"It {last}.")
    shelf = f"{rng.choice('KLMN')}{rng.randint(10, 99)}-{rng.randint(1, 9)}"
    return head | cells | {UNMENTIONED: shelf, "description": " ".join(sentences)}
