"""Parse meaning representations (MRs): E2E's `name[The Kiln], food[Greek]`, and dialogue acts around such slots."""

import re

from keras_dcnlg.data.tables.cells import Cells

ACT, ASKED = "act", "asked about"  # The relations of an act, and of a slot that it leaves open.
_BRACKETED = re.compile(r"([^\[\],]++)\[([^\[\]]*+)\][\s,]*+")
_ACT = re.compile(r"\s*+(\??\w++)\s*+\(\s*+")
_END = re.compile(r"\)[\s&|,;]*+")
_SLOT = re.compile(
    r"""([^\[\]=,;()]++)(?:\[([^\[\]]*+)\]|=\s*+(?:'(.{0,500}?)'|"([^"]*+)"|([^,;()]*+)))?\s*+(?:[,;]\s*+|(?=\)))"""
)


def parse_mr(mr: str) -> Cells:
    """Return the filled slots, with any act as one more; none if the MR is malformed."""
    if _ACT.match(mr) and (cells := parse_acts(mr)):
        return cells
    slots, position = [], 0
    while match := _BRACKETED.match(mr, position):
        slots.append((" ".join(match[1].split()), match[2].strip()))
        position = match.end()
    return tuple(slot for slot in slots if slot[1]) if position == len(mr) else ()


def parse_acts(mr: str) -> Cells:
    """Return the cells of `inform(name[A], food[B])`, `inform(name='A';food=B)` or `?request(area)`; or none."""
    cells, position = [], 0
    while act := _ACT.match(mr, position):
        cells.append((ACT, act[1]))
        position = act.end()
        while slot := _SLOT.match(mr, position):
            name, value = " ".join(slot[1].split()), "".join(slot.groups("")[1:]).strip()
            cells += [(name, value) if value not in ("", "?") else (ASKED, name)] if name else []
            position = slot.end()
        if not (end := _END.match(mr, position)):
            return ()
        position = end.end()
    return tuple(cells) if position == len(mr) else ()
