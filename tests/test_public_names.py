"""A program written against a release still finds every name, parameter, flag and setting."""

from pathlib import Path

import pytest
from public_names import public_names

RELEASES = sorted((Path(__file__).parent / "released").glob("*.txt"))


def parsed(line):
    """The name, its parameters that can be given by place, and those that cannot."""
    name, _, parameters = line.removesuffix(")").partition("(")
    by_place, _, by_name = parameters.replace(",", " ").partition("*")
    return name, by_place.split(), by_name.split()


def broken(released, current):
    now = {name: rest for name, *rest in map(parsed, current)}

    def is_kept(name, by_place, by_name):
        return (
            name in now and now[name][0][: len(by_place)] == by_place and {*by_name} <= {*now[name][0], *now[name][1]}
        )

    return [line for line in released if not is_kept(*parsed(line))]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_every_released_name_remains(release):
    assert broken(release.read_text(encoding="utf-8").splitlines(), public_names()) == []


def test_a_lost_name_or_a_moved_parameter_counts_as_broken():
    released = ["f(a, b, *, c)", "g(a, b)", "h(*, a)", "dcnlg train --out"]
    assert broken(released, ["f(a, b, d, *, c)", "g(b, a)", "h()"]) == released[1:]
