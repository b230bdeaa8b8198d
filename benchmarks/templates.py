"""A template for each real table, as an engineer would write one after reading its training texts."""

import datetime
import re

Cells = dict[str, str]
MONTHS = "Jan. Feb. March April May June July Aug. Sept. Oct. Nov. Dec.".split()  # noqa: SIM905
NUMBERS = "zero one two three four five six seven eight nine".split()  # noqa: SIM905


def listed(items: list[str], joint: str = "and") -> str:
    return f" {joint} ".join(items) if len(items) < 3 else f"{', '.join(items[:-1])}, {joint} {items[-1]}"


def with_article(words: str) -> str:
    return f"{'an' if re.match(r'[aeiou]|[$](8|1[18],)', words) else 'a'} {words}"


def games(cells: Cells) -> str:
    sides = sorted(("home", "away"), key=lambda side: -int(cells[f"{side} points"]))
    winner, loser = (f"{cells[f'{side} team']} ({cells[f'{side} wins']}-{cells[f'{side} losses']})" for side in sides)
    return f"The {winner} defeated the {loser} {'-'.join(cells[f'{side} points'] for side in sides)}."


def contracts(cells: Cells) -> str:
    def joined(*names: str) -> str:
        return ", ".join(cells[name] for name in names if name in cells)

    def bracketed(name: str) -> str:
        return f" ({cells[name]})" if name in cells else ""

    is_change, purpose = cells.get("action") == "modification", cells.get("purpose", "").rstrip(".")
    words = [f"${float(cells['amount']):,.0f}" if "amount" in cells else "", cells.get("pricing", "")]
    award = with_article(" ".join(filter(None, [*words, "modification" if is_change else "contract"])))
    if is_change:
        award += bracketed("modification_id") + f" to contract {cells.get('contract_id')}" * ("contract_id" in cells)
    if re.match(r"[A-Z][a-z]+ [a-z]", purpose):
        purpose = purpose[0].lower() + purpose[1:]
    if purpose.startswith(("this ", "the purpose", "provides ", "procures ")):
        award += f". {'This contract ' + purpose if purpose.startswith('pro') else purpose[0].upper() + purpose[1:]}"
    elif purpose:
        joint = "" if purpose.startswith(("for ", "to ")) else "to " if purpose.startswith("provide ") else "for "
        award += f" {joint}{purpose}"
    sentences = [f"{joined('contractor', 'contractor_location')}, was awarded {award}."]
    if bids := int(float(cells.get("bids", 0))):
        count = NUMBERS[bids] if bids < len(NUMBERS) else bids
        sentences.append(f"Bids were solicited with {count} received.")
    work = [f"will be performed in {cells['work_location']}"] if "work_location" in cells else []
    if date := cells.get("completion_date"):
        year, month, *day = map(int, date.split("-"))
        when = f"{MONTHS[month - 1]} {day[0]}, {year}" if day else f"{datetime.date(year, month, 1):%B %Y}"
        work.append(f"is expected to be completed by {when}")
    sentences += [f"Work {', and '.join(work)}."] * bool(work)
    code = "" if is_change else bracketed("contract_id")
    return " ".join([*sentences, f"{joined('agency', 'agency_location')}, is the contracting activity{code}."])


def viggo(cells: Cells) -> str:
    multiplayer = {"yes": "multiplayer", "no": "single-player"}.get(cells.get("has_multiplayer", ""), "")
    views = listed(cells.get("player_perspective", "").split(", "))
    kind = " ".join(
        filter(None, [cells.get("rating"), views, multiplayer, cells.get("genres", "").replace(",", ""), "game"])
    )
    facts = {"developer": "developed by", "release_year": "released in"}
    made = listed([f"{words} {cells[name]}" for name, words in facts.items() if name in cells])
    sentences = [f"{cells['name']} is {with_article(kind)} {made}".strip() + "."]
    sentences += [f"It is rated {cells.get('esrb')}."] * ("esrb" in cells)
    places = {"available_on_steam": "Steam", "has_linux_release": "Linux", "has_mac_release": "Mac"}
    on, off = ([place for name, place in places.items() if cells.get(name) == flag] for flag in ("yes", "no"))
    on = [*filter(None, cells.get("platforms", "").split(", ")), *on]
    sentences += [f"It is available on {listed(on)}."] * bool(on) + [
        f"It is not available on {listed(off, 'or')}."
    ] * bool(off)
    return " ".join(sentences)


TEMPLATES = {"games": games, "contracts": contracts, "viggo": viggo}
