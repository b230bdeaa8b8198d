"""The router, and the weights in which its nodes differ from the root."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, Self

import keras
import numpy as np
import tensorflow as tf

from keras_dcnlg.models import Generator
from keras_dcnlg.routing import ROOT, InputVectors, Node, Router

Kind = Literal["subset", "full"]
Weights = Mapping[str, np.ndarray]


def owned_weights(model: Generator, kind: Kind) -> dict[str, keras.Variable]:
    return model.expert_weights if kind == "subset" else model.text_weights


class Hierarchy:
    """A tree of experts.

    Args:
        router: The tree, and the way down it.
        kind: Whether an expert owns a subset of the weights, or is a full clone.
        experts: The distinct sets of owned weights; the root's is first.
        expert_of: For each node, the index of its set. A node that kept its parent's weights shares their index.
    """

    def __init__(self, router: Router, kind: Kind, experts: Sequence[Weights], expert_of: Sequence[int]) -> None:
        self.router, self.kind, self.expert_of = router, kind, list(expert_of)
        # Variables, since constants count towards a graph's 2 GB limit.
        self.stacks = {
            key: tf.Variable(np.stack([expert[key] for expert in experts]), trainable=False, name="experts")
            for key in experts[0]
        }

    @classmethod
    def of_root(cls, root: Generator, kind: Kind) -> Self:
        """A tree of one node."""
        router = Router(InputVectors([], np.zeros((0, 1), "float32")), [Node(ROOT, -1, np.zeros(2))])
        return cls(router, kind, [{key: weight.numpy() for key, weight in owned_weights(root, kind).items()}], [0])

    @classmethod
    def of_nodes(cls, router: Router, kind: Kind, weights: Sequence[Weights]) -> Self:
        """From each node's weights. Equal sets are stored once."""
        keys = [hashlib.sha256(b"".join(own[key].tobytes() for key in sorted(own))).digest() for own in weights]
        distinct = dict(zip(keys, weights, strict=True))
        numbers = {key: number for number, key in enumerate(distinct)}
        return cls(router, kind, list(distinct.values()), [numbers[key] for key in keys])

    @property
    def paths(self) -> list[str]:
        return [node.path for node in self.router.nodes]

    def weights_of(self, path: str) -> Weights:
        """The weights that the node at `path` owns."""
        return {key: stack[self.expert_of[self.paths.index(path)]].numpy() for key, stack in self.stacks.items()}

    def save(self, description: Path, arrays: Path) -> None:
        vectors, nodes = self.router.vectors, self.router.nodes
        content = {
            "kind": self.kind,
            "nodes": [
                {name: getattr(node, name) for name in ("path", "parent", "reach", "claims")} | {"expert": expert}
                for node, expert in zip(nodes, self.expert_of, strict=True)
            ],
            "concatenated": vectors.concatenated,
            "tokens": vectors.tokens,
        }
        description.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
        stacks = {f"experts/{key}": stack.numpy() for key, stack in self.stacks.items()}
        np.savez(arrays, word2vec=vectors.vectors, centres=np.stack([node.centre for node in nodes]), **stacks)

    @classmethod
    def load(cls, description: Path, arrays: Path) -> Self:
        content = json.loads(description.read_text(encoding="utf-8"))
        with np.load(arrays, allow_pickle=False) as saved:
            vectors = InputVectors(content["tokens"], saved["word2vec"], content["concatenated"])
            centres = saved["centres"]
            stacks = {name.removeprefix("experts/"): saved[name] for name in saved if name.startswith("experts/")}
        nodes = [
            Node(node["path"], node["parent"], centre, node["reach"], tuple(node["claims"]))
            for node, centre in zip(content["nodes"], centres, strict=True)
        ]
        experts = [dict(zip(stacks, arrays, strict=True)) for arrays in zip(*stacks.values(), strict=True)]
        return cls(Router(vectors, nodes), content["kind"], experts, [node["expert"] for node in content["nodes"]])
