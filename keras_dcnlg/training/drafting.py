"""Choose the inputs that are most worth writing texts for, and give each its plain sentences."""

import dataclasses
import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

import regex
import tensorflow as tf

from keras_dcnlg.analysis.columns.kinds import infer_table
from keras_dcnlg.data import Example, Triple
from keras_dcnlg.data.columns import shared_columns
from keras_dcnlg.data.requests import to_json, to_request
from keras_dcnlg.data.shards import representative
from keras_dcnlg.data.tables.meaning_representations import TRIPLES
from keras_dcnlg.data.writing import check_destination, write_table
from keras_dcnlg.errors import InputError
from keras_dcnlg.facts.values import words_of_relations, write_by_rule
from keras_dcnlg.language.base import ISO_STYLE, Language, get_language
from keras_dcnlg.storage import write_whole
from keras_dcnlg.values.cells import NO, NO_SUBJECT, YES, Table
from keras_dcnlg.values.keys import column_key

SAMPLE_SIZE = 200_000  # In triples.
ROWS_PER_CLUSTER = 3
PAIRED_RELATIONS = 12  # So many of an input's relations are also counted in pairs.
# What the first example of a thing is worth. Each further one is worth half as much.
WEIGHTS = {"relation": 8.0, "cluster": 4.0, "value": 2.0, "size": 2.0, "pair": 0.2}

Feature = tuple[str, ...]


def draft(
    examples: Sequence[Example], rows: int, *, out: str | Path | None = None, language: str = "en", seed: int = 0
) -> list[Example]:
    """Return the inputs that best cover the columns, values and clusters, with plain sentences as their references.

    Args:
        examples: Inputs. They need no references.
        rows: How many to choose. The most useful come first.
        out: A new `.csv`, `.tsv`, `.xlsx` or `.jsonl` file for them, which `read` takes back.
        language: The tag of the plain sentences' language.
        seed: Fixes the clusters.
    """
    if rows < 1 or not examples:
        raise InputError(f"draft: needs inputs, and at least 1 row. Received: {len(examples):,} inputs, rows={rows}.")
    if out:
        check_destination(Path(out), overwrite=False)
    rules, columns = get_language(language), shared_columns(examples)
    inputs = list({frozenset(one.triples): one for one in representative(examples, SAMPLE_SIZE)}.values())
    table = None
    if columns:  # Kinds are told with the help of texts, and these say nothing but the subject.
        named = [dataclasses.replace(one, references=(one.triples[0].subject,)) for one in inputs]
        table = infer_table(named, columns, rules, {})
    chosen = [inputs[index] for index in _covering([_features(one, table) for one in inputs], rows, seed)]
    drafts = [dataclasses.replace(one, references=(_plain_text(one, table, rules),)) for one in chosen]
    if out:
        write_drafts(Path(out), drafts)
    return drafts


def write_drafts(path: Path, drafts: Sequence[Example]) -> str:
    """Write the sheet, and return the name of its column of texts."""
    columns = shared_columns(drafts)
    if columns is None:
        if path.suffix.lower() == ".jsonl":
            write_whole(path, "".join(f"{to_json(one)}\n" for one in drafts).encode())
            return "references"
        write_table(path, [[TRIPLES, "text"], *([to_request(one.triples), *one.references] for one in drafts)])
        return "text"
    cells = [{name: [o for _, own, o in one.triples if own == name] for name in columns.relations} for one in drafts]
    # A list in a record becomes several columns of one name.
    slots = [(name, at) for name in columns.relations for at in range(max(len(row[name]) for row in cells))]
    taken = {column_key(name) for name in (columns.subject or "", *columns.relations)}
    text = next(
        name for name in ("text", *(f"text {n}" for n in range(2, len(taken) + 3))) if column_key(name) not in taken
    )
    table = [[columns.subject or "", *(name for name, _ in slots), text]]
    for one, row in zip(drafts, cells, strict=True):
        table.append(
            [one.triples[0].subject, *("".join(row[name][at : at + 1]) for name, at in slots), *one.references]
        )
    write_table(path, [row[columns.subject is None :] for row in table])
    return text


def _features(example: Example, table: Table | None) -> set[Feature]:
    facts = (table and table.facts(example.triples)) or example.triples
    relations = sorted({relation for _, relation, _ in facts})
    closed = [fact for fact in facts if table and fact[1] in table.columns and table.columns[fact[1]].is_closed]
    return {
        ("size", str(len(relations))),
        *(("relation", name) for name in relations),
        *(("value", *fact[1:]) for fact in closed),
        *(("pair", *pair) for pair in combinations(relations[:PAIRED_RELATIONS], 2)),
    }


def _covering(features: Sequence[set[Feature]], count: int, seed: int) -> list[int]:
    """Choose rows greedily, each for the most that it adds. A commoner feature counts for more, as does a short row."""
    features = [
        own | {("cluster", str(label))} for own, label in zip(features, _clusters(features, count, seed), strict=True)
    ]
    rows_with, covered = Counter(one for own in features for one in own), Counter[Feature]()

    def gain(row: int) -> float:
        worth = sum(WEIGHTS[one[0]] * rows_with[one] ** 0.5 / 2 ** covered[one] for one in sorted(features[row]))
        return worth / len(features[row]) ** 0.5

    # A row's gain only falls, so an outdated one is an upper bound.
    queue, chosen = sorted((-gain(row), row) for row in range(len(features))), list[int]()
    while queue and len(chosen) < count:
        _, row = heapq.heappop(queue)
        if queue and (entry := (-gain(row), row)) > queue[0]:
            heapq.heappush(queue, entry)
        else:
            chosen.append(row)
            covered.update(features[row])
    return chosen


def _clusters(features: Sequence[set[Feature]], count: int, seed: int) -> Iterable[int]:
    from sklearn.cluster import KMeans  # Slow to import.
    from sklearn.feature_extraction.text import TfidfVectorizer

    points = TfidfVectorizer(analyzer=lambda own: [repr(one) for one in own if one[0] != "pair"]).fit_transform(
        features
    )
    clusters = min(1 + count // ROWS_PER_CLUSTER, len(set(map(frozenset, features))), 100)
    return KMeans(clusters, n_init=1, random_state=seed).fit_predict(points).tolist()


def _plain_text(example: Example, table: Table | None, language: Language) -> str:
    words = words_of_relations([triple.relation for triple in example.triples])
    sentences = []
    for triple in example.triples:
        subject, relation, value = triple if table else _written(triple, language)
        values, has_subject = table.values(relation, value) if table else [value], subject != NO_SUBJECT
        template = language.fallback_sentence if has_subject else language.fallback_without_subject
        is_flag = table and relation in table.columns and table.columns[relation].kind == "flag"
        if is_flag and values in ([YES], [NO]) and (both := language.flag_sentences(words[relation], "", has_subject)):
            template = both[values == [NO]]
        if values:
            fields = {"subject": subject, "relation": " ".join(words[relation]), "value": ", ".join(values)}
            sentences.append(
                regex.sub(r"\{(subject|relation|value)\}", lambda found, own=fields: own[found[1]], template)
            )
    return language.space.join(sentences) or example.triples[0].subject


def _written(triple: Triple, language: Language) -> Triple:
    subject, value = write_by_rule(tf.constant(triple[::2]), ISO_STYLE, False, language).numpy()
    return Triple(subject.decode(), triple.relation, value.decode())
