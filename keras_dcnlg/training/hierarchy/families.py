"""The roots of a mixed hierarchy, and which of them each node may descend from."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from keras_dcnlg.config import ModelConfig
from keras_dcnlg.errors import InputError
from keras_dcnlg.models import Generator

Variant = Generator | Mapping[str, Any]  # A trained root, or the `model` settings in which one is to differ.


class Families:
    """A family is a root and the experts that are tuned from it. Family 0 is that of the tree's root.

    Args:
        root: The tree's root.
        nodes: The variant that the user gave some nodes, by path.
        candidates: The variants that the other nodes try beside their parent's.
        train: Trains a root with these settings, under this name.
    """

    def __init__(
        self,
        root: Generator,
        nodes: Mapping[str, Variant],
        candidates: Sequence[Variant],
        train: Callable[[ModelConfig, str], Generator],
    ) -> None:
        self.roots, self._train = [root], train
        for variant in (*nodes.values(), *candidates):
            if isinstance(variant, Generator):
                _check_preprocessor(variant, root)
        self._given = {path: self._family(variant) for path, variant in nodes.items()}
        self._candidates = [self._family(variant) for variant in candidates]

    def options(self, path: str, parent: int) -> list[int]:
        """Return the families that a node tries. What was given for a node holds for all under it."""
        if path in self._given:
            return [self._given[path]]
        is_settled = any(path.startswith(f"{ancestor}.") for ancestor in self._given)
        return list(dict.fromkeys([parent, *(() if is_settled else self._candidates)]))

    def _family(self, variant: Variant) -> int:
        """Return a variant's family. A root is trained for it, unless it is one or there is one with its settings."""
        if not isinstance(variant, Generator):
            settings = ModelConfig.checked(self.roots[0].settings.changed(variant), "HierarchyBuilder")
            known = [root for root in self.roots if root.settings == settings]
            variant = known[0] if known else self._train(settings, f"root{len(self.roots)}-{settings.architecture}")
        if variant not in self.roots:
            self.roots.append(variant)
        return self.roots.index(variant)


def _check_preprocessor(model: Generator, root: Generator) -> None:
    ours, theirs = root.preprocessor, model.preprocessor
    if (ours.config, ours.vocabulary) != (theirs.config, theirs.vocabulary):
        raise InputError(
            f"HierarchyBuilder: {model.name} has another vocabulary or other data settings than the root. "
            "Make every model of a hierarchy from one Preprocessor."
        )
