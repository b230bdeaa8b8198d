"""Where a model looks as it writes a text."""

import dataclasses
from collections import Counter
from typing import NamedTuple

import numpy as np

from keras_dcnlg.analysis.vocabulary import BOS_EOS, FIRST_WORD
from keras_dcnlg.data import Example, Triple
from keras_dcnlg.errors import InputError
from keras_dcnlg.facts.source import OBJECT, SUBJECT
from keras_dcnlg.facts.values import words_of_relations
from keras_dcnlg.figures import Picture, as_label
from keras_dcnlg.models.encoder_decoder import PointerGenerator
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.tensors.types import Source
from keras_dcnlg.values.tokens import GLUE, words_of_cell

BEYOND_THE_INPUT = ("(context)", "(vocabulary)")
MOST_TOKENS, MOST_SLOTS = 60, 40  # The most rows and columns in a picture.
INCHES_PER_CELL = 0.19


class AttentionMaps(NamedTuple):
    """For `"attention"`, or for each `"hop 1"`, ... of a memory network, `[tokens, slots]` shares of attention."""

    tokens: list[str]
    slots: list[str]
    maps: dict[str, np.ndarray]

    def figure(self) -> Picture:
        """Draw heat maps of the first tokens, and of the slots that get most attention."""
        tokens = self.tokens[:MOST_TOKENS]
        most = np.max([shares[: len(tokens)] for shares in self.maps.values()], axis=(0, 1))
        slots = np.sort(np.argsort(-most, kind="stable")[:MOST_SLOTS])
        figure = Picture(2.6 + INCHES_PER_CELL * len(self.maps) * (len(slots) + 1), 2.2 + INCHES_PER_CELL * len(tokens))
        panels = figure.subplots(1, len(self.maps), sharey=True, squeeze=False)[0]
        for axes, (name, shares) in zip(panels, self.maps.items(), strict=True):
            image = axes.imshow(shares[: len(tokens), slots], cmap="Blues", vmin=0, vmax=1, aspect="auto")
            axes.set_xticks(range(len(slots)), [as_label(self.slots[slot]) for slot in slots], rotation=90, fontsize=8)
            axes.set_title(name, fontsize=10)
        panels[0].set_yticks(range(len(tokens)), map(as_label, tokens), fontsize=8)
        figure.colorbar(image, ax=list(panels), shrink=0.7)
        return figure

    def _repr_png_(self) -> bytes:
        return self.figure()._repr_png_()


def attention_maps(model: Generator, example: Example, text: str | None = None) -> AttentionMaps:
    """Return the attention with which `model` would write `text`, or else the example's first reference."""
    if not isinstance(model, PointerGenerator):
        raise InputError(f"attention_maps: a {type(model).__name__} has no attention. Give a neural model.")
    prep = model.preprocessor
    example = dataclasses.replace(example, references=(text,) if text else example.references[:1])
    batch = prep.featurise([example]).batch(slice(1))
    slots = _slots(batch["source"], prep.parsed_triples([example])[0])
    tokens = []
    for word, key in zip(batch["target"]["word"][0].numpy(), batch["target"]["key"][0].numpy(), strict=True):
        if key:
            tokens.append(slots[key - 1])
        elif word >= FIRST_WORD:
            tokens.append(prep.vocabulary.words[word - FIRST_WORD].strip(GLUE))
        else:
            tokens.append("(end)" if word == BOS_EOS else "(rare word)")
    maps = {name: shares[0].numpy() for name, shares in model.attention_over(*model.forced(batch)).items()}
    if model.reads_context:
        for name, shares in maps.items():  # The context's slots share a column. The sentinel has the last one.
            maps[name] = np.c_[shares[:, : len(slots)], shares[:, len(slots) : -1].sum(1), shares[:, -1]]
        slots += BEYOND_THE_INPUT
    return AttentionMaps(tokens, slots, maps)


def _slots(source: Source, triples: list[Triple]) -> list[str]:
    """Return a label for each position of the source's first row."""
    words, used, slots = words_of_relations([triple.relation for triple in triples]), Counter[int](), []
    for index, role in zip(source["triple"][0].numpy(), source["role"][0].numpy(), strict=True):
        subject, relation, value = triples[index]
        if role in (SUBJECT, OBJECT):
            slots.append(subject if role == SUBJECT else value)
        else:
            slots.append([*words[relation], *words_of_cell(value)][used[index]])
            used[index] += 1
    return slots
