"""The router, and the weights in which its nodes differ from their roots."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg.models import Generator
from keras_dcnlg.models.loading import generator_class, read_without_code
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.routing import ROOT, InputVectors, Node, Router

ExpertKind = Literal["subset", "full"]
Weights = Mapping[str, np.ndarray]


def owned_weights(model: Generator, kind: ExpertKind) -> dict[str, keras.Variable]:
    return model.expert_weights if kind == "subset" else model.text_weights


class Hierarchy:
    """A tree of experts. Those that are tuned from one root are a family.

    Args:
        router: The tree, and the way down it.
        kind: Whether an expert owns a subset of the weights, or is a full clone.
        weights: What each node owns. Equal sets are stored once.
        family_of: Each node's family: by default 0, that of the tree's root; `other_roots` have those from 1.
        other_roots: The roots of other architectures or settings. They are copied, and unused ones are dropped.

    Attributes:
        stacks: For each family, the owned weights with its experts along the first axis.
        expert_of: Each node's place on that axis.
    """

    def __init__(
        self,
        router: Router,
        kind: ExpertKind,
        weights: Sequence[Weights],
        family_of: Sequence[int] = (),
        other_roots: Sequence[Generator] = (),
    ) -> None:
        self.router, self.kind = router, kind
        used = sorted({0, *family_of})
        self.family_of = [used.index(family) for family in family_of or [0] * len(weights)]
        self.other_roots = [other_roots[family - 1].clone("float32") for family in used[1:]]
        families: list[dict[bytes, Weights]] = [{} for _ in used]
        self.expert_of = []
        for family, owned in zip(self.family_of, weights, strict=True):
            digest = hashlib.sha256(b"".join(owned[key].tobytes() for key in sorted(owned))).digest()
            families[family].setdefault(digest, owned)
            self.expert_of.append(list(families[family]).index(digest))
        self.stacks = [_stacked(list(experts.values())) for experts in families]

    @classmethod
    def of_root(cls, root: Generator, kind: ExpertKind) -> Self:
        """Return a tree of one node."""
        router = Router(InputVectors([], np.zeros((0, 1), "float32")), [Node(ROOT, -1, np.zeros(2))])
        return cls(router, kind, [{key: weight.numpy() for key, weight in owned_weights(root, kind).items()}])

    @property
    def paths(self) -> list[str]:
        return [node.path for node in self.router.nodes]

    @property
    def variables(self) -> list[tf.Variable]:
        """The router's variables and the experts'."""
        return [*self.router.variables, *(stacks[key] for stacks in self.stacks for key in sorted(stacks))]

    def weights_of(self, path: str) -> Weights:
        """Return the weights that the node at `path` owns."""
        node = self.paths.index(path)
        return {key: stack[self.expert_of[node]].numpy() for key, stack in self.stacks[self.family_of[node]].items()}

    def save(self, description: Path, arrays: Path) -> None:
        vectors, nodes = self.router.vectors, self.router.nodes
        content = {
            "kind": self.kind,
            "nodes": [
                {name: getattr(node, name) for name in ("path", "parent", "reach", "claims")}
                | {"family": family, "expert": expert}
                for node, family, expert in zip(nodes, self.family_of, self.expert_of, strict=True)
            ],
            "other_roots": [
                {"class": keras.saving.get_registered_name(type(root)), "arguments": root.saved_arguments()}
                for root in self.other_roots
            ],
            "concatenated": vectors.concatenated,
            "tokens": vectors.tokens,
        }
        description.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
        saved: dict[str, Any] = {"word2vec": vectors.vectors, "centres": np.stack([node.centre for node in nodes])}
        for family, stacks in enumerate(self.stacks):
            saved |= {f"experts{family}/{key}": stack.numpy() for key, stack in stacks.items()}
        for family, root in enumerate(self.other_roots, 1):
            saved |= {f"root{family}/{index}": weight for index, weight in enumerate(root.get_weights())}
        np.savez(arrays, **saved)

    @classmethod
    def load(cls, description: Path, arrays: Path, preprocessor: Preprocessor) -> Self:
        content = read_without_code(description.read_bytes(), description)
        with np.load(arrays, allow_pickle=False) as file:
            saved = dict(file)

        def under(prefix: str) -> Weights:
            return {name.removeprefix(prefix): array for name, array in saved.items() if name.startswith(prefix)}

        roots = []
        for family, entry in enumerate(content["other_roots"], 1):
            roots.append(generator_class(entry["class"], description).from_arguments(preprocessor, entry["arguments"]))
            roots[-1].set_weights(list(under(f"root{family}/").values()))
        entries = content["nodes"]
        nodes = [
            Node(node["path"], node["parent"], centre, node["reach"], tuple(node["claims"]))
            for node, centre in zip(entries, saved["centres"], strict=True)
        ]
        weights = [
            {key: stack[node["expert"]] for key, stack in under(f"experts{node['family']}/").items()}
            for node in entries
        ]
        router = Router(InputVectors(content["tokens"], saved["word2vec"], content["concatenated"]), nodes)
        return cls(router, content["kind"], weights, [node["family"] for node in entries], roots)


def _stacked(experts: Sequence[Weights]) -> dict[str, tf.Variable]:
    # Variables, since constants count towards a graph's 2 GB limit.
    return {
        key: tf.Variable(np.stack([expert[key] for expert in experts]), trainable=False, name="experts")
        for key in experts[0]
    }
