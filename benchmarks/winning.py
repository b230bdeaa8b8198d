"""Whether a game's report names the right winner."""

import re
from collections.abc import Sequence

from corpora import cells_of

import keras_dcnlg as dcnlg

WINS = r" (?:defeated|beat|took down|knocked off|edged|outlasted|blew out) "


def points_of(example: dcnlg.Example) -> dict[str, int]:
    """Each team's points, by the last word of its name, from a row of the games or from RotoWire's records."""
    cells = cells_of(example)
    if "home team" in cells:
        return {cells[f"{side} team"].split()[-1]: int(cells[f"{side} points"]) for side in ("home", "away")}
    return {team.split("_")[-1]: int(value) for team, name, value in example.triples if name.endswith("TEAM-PTS")}


def names_winner(example: dcnlg.Example, text: str) -> bool | None:
    """Whether the winner, and not the loser, stands before a verb such as "defeated"; `None` without one."""
    points = points_of(example)
    (loser, winner), verb = sorted(points, key=points.__getitem__), re.search(WINS, text)
    return verb and winner in text[: verb.start()] and loser not in text[: verb.start()]


def right_winners(examples: Sequence[dcnlg.Example], texts: Sequence[str]) -> str:
    found = [result for result in map(names_winner, examples, texts) if result is not None]
    return f"{sum(found)} of {len(found)} ({sum(found) / max(len(found), 1):.0%})"
