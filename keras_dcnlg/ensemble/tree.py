"""What each node of a hierarchy is for, and what it gained."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from keras_dcnlg.analysis.significance import significance
from keras_dcnlg.data import Example
from keras_dcnlg.display import html_table, table_of
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.routing import ROOT, Router

NAMED = 4  # The relations or traits that describe a node.
NOTABLE = 6.0  # The significance from which a trait is worth naming: a chance of about 1 in 70.


class NodeSummary(NamedTuple):
    """One node of a hierarchy, as `Ensemble.tree` shows it."""

    path: str
    parent: str | None
    depth: int
    architecture: str
    inputs: int  # The training inputs that pass through it.
    relations: tuple[str, ...]  # The most typical of them first.
    gain: float | None  # The share by which its dev loss is below its parent's, on its own dev inputs.
    corrections: int
    traits: tuple[str, ...] | None = None  # For a table, what its rows have or lack more often than its parent's.

    def cells(self) -> dict[str, str]:
        return {
            "node": " " * 4 * self.depth + self.path,
            "model": self.architecture,
            "inputs": f"{self.inputs:,}",
            "typical relations": ", ".join(self.relations) if self.traits is None else "",
            "what sets it apart": "; ".join(self.traits or ()),
            "gain over parent": "" if self.gain is None else f"{self.gain:.1%}",
            "corrections": str(self.corrections or ""),
        }


class Tree(list[NodeSummary]):
    """The nodes, each followed by those under it."""

    def _repr_html_(self) -> str:
        return html_table(table_of(self))


def describe_tree(
    router: Router,
    architectures: Sequence[str],
    metrics: Mapping[str, Mapping[str, Any]],
    prep: Preprocessor,
    examples: Sequence[Example],
) -> Tree:
    """Summarise each node. `architectures` has one entry a node, and the `examples` show what each node is for."""
    nodes, sizes = router.nodes, Counter[int]()
    counts, traits = [Counter[str]() for _ in nodes], [Counter[str]() for _ in nodes]
    for index, example in zip(router.route(prep.parse(examples)), examples, strict=True):
        relations = dict.fromkeys((triple.relation for triple in example.triples), 1)
        row_traits = _traits(example, prep)
        while index >= 0:  # The input counts for its node and for all above it.
            traits[index].update(row_traits)
            counts[index].update(relations)
            sizes[index] += 1
            index = nodes[index].parent

    tree = Tree()
    for index in router.subtree(0):
        node, report = nodes[index], metrics.get(nodes[index].path, {})
        # A typical relation is common at this node and rare elsewhere.
        merits = Counter({name: count * count / counts[0][name] for name, count in counts[index].items()})
        before, parent = report.get("parent_dev_loss"), max(node.parent, 0)
        tree.append(
            NodeSummary(
                node.path,
                None if node.path == ROOT else nodes[node.parent].path,
                node.depth,
                architectures[index],
                report.get("inputs", sizes[index]),
                tuple(name for name, _ in merits.most_common(NAMED)),
                1 - report["dev_loss"] / before if before else None,
                report.get("corrections", 0),
                _distinctive(traits[index], sizes[index], traits[parent], sizes[parent]) if prep.table else None,
            )
        )
    return tree


def _traits(example: Example, prep: Preprocessor) -> set[str]:
    """Return a table row's traits, as in "has price", "no deck" and "pets = yes". Hidden columns give no value."""
    if (table := prep.table) is None:
        return set()
    facts, hidden = [fact[1:] for fact in table.facts(example.triples)], prep.vocabulary.hidden
    filled = {name for name, _ in facts}
    return {
        f"{'has' if name in filled else 'no'} {name}" for name in prep.vocabulary.said.keys() - table.derived.keys()
    } | {value if name in table.conditions else f"{name} = {value}" for name, value in facts if name not in hidden}


def _distinctive(traits: Counter[str], size: int, of_parent: Counter[str], parent_size: int) -> tuple[str, ...]:
    """Return the traits that a node's rows have notably more often than its parent's."""
    merits = {name: significance(count, size, of_parent[name], parent_size) for name, count in sorted(traits.items())}
    best = [name for name, merit in Counter(merits).most_common(NAMED) if merit >= NOTABLE]
    return tuple(name if traits[name] == size else f"{name} ({traits[name] / size:.0%})" for name in best)
