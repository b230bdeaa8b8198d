"""The bundled table: synthetic ferries, with texts as several people might have written them."""

import datetime
import random

from keras_dcnlg.data.synthetic import MONTHS

SIZES = {"train": 300, "test": 40}
_STARTS, _ENDS = ("Kel", "Tar", "Wyn", "Os", "Bren", "Lor", "Al", "Dun"), ("mere", "vik", "holm", "ness", "by", "sund")


def ferry_rows(split: str) -> list[dict[str, str]]:
    """Return one split's rows, the same on every call. Each has a `text`."""
    rng = random.Random(split)
    return [_ferry(rng) for _ in range(SIZES[split])]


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
        (
            {"launched": str(launched)},
            f"It was launched on {launched.day} {MONTHS[launched.month - 1]} {launched.year}.",
        ),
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
