"""Choose the inputs that are most worth writing texts for, and give each its plain sentences."""

import dataclasses
import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, combinations, count, zip_longest
from pathlib import Path

import tensorflow as tf

from keras_dcnlg.analysis.columns.kinds import infer_table
from keras_dcnlg.data import Example, Triple
from keras_dcnlg.data.columns import shared_columns
from keras_dcnlg.data.requests import to_json, to_request
from keras_dcnlg.data.shards import representative
from keras_dcnlg.data.tables.meaning_representations import TRIPLES
from keras_dcnlg.data.writing import check_destination, write_table
from keras_dcnlg.errors import InputError
from keras_dcnlg.facts.values import write_by_rule
from keras_dcnlg.language.base import ISO_STYLE, Language, get_language
from keras_dcnlg.storage import write_whole
from keras_dcnlg.values.cells import NEW_COLUMN, NO, NO_SUBJECT, YES, Table, said_name
from keras_dcnlg.values.keys import column_key

SAMPLE_SIZE = 200_000  # The rows are chosen from a sample with so many triples.
ROWS_PER_CLUSTER, MOST_CLUSTERS = 3, 100
PAIRED_RELATIONS = 12  # So many of an input's relations are also counted in pairs.
# What the first row with each kind of feature is worth. Each further row is worth half as much.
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
    inputs = list({frozenset(row.triples): row for row in representative(examples, SAMPLE_SIZE)}.values())
    table = None
    if columns:  # `infer_table` needs texts. These say nothing but the subject.
        named = [dataclasses.replace(row, references=(row.triples[0].subject,)) for row in inputs]
        table = infer_table(named, columns, rules, {})
    chosen = [inputs[index] for index in _covering([_features(row, table) for row in inputs], rows, seed)]
    drafts = [dataclasses.replace(row, references=(_plain_text(row, table, rules),)) for row in chosen]
    if out:
        write_drafts(Path(out), drafts)
    return drafts


def write_drafts(path: Path, drafts: Sequence[Example]) -> str:
    """Write the sheet, and return the name of its column of texts."""
    columns = shared_columns(drafts)
    if columns is None:
        if path.suffix.lower() == ".jsonl":
            write_whole(path, "".join(f"{to_json(row)}\n" for row in drafts).encode())
            return "references"
        write_table(path, [[TRIPLES, "text"], *([to_request(row.triples), *row.references] for row in drafts)])
        return "text"
    # The table is built column by column.
    table = [[columns.subject, *(row.triples[0].subject for row in drafts)]] if columns.subject else []
    for name in columns.relations:
        values = [[triple.object for triple in row.triples if triple.relation == name] for row in drafts]
        # A list in a record becomes several columns of one name.
        table += [[name, *column] for column in zip_longest(*values, fillvalue="")]
    taken = {column_key(name) for name in (columns.subject or "", *columns.relations)}
    text = next(name for name in chain(["text"], (f"text {n}" for n in count(2))) if column_key(name) not in taken)
    table.append([text, *(row.references[0] for row in drafts)])
    write_table(path, list(zip(*table, strict=True)))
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


def _covering(features: Sequence[set[Feature]], rows: int, seed: int) -> list[int]:
    """Choose rows greedily, each for the most that it adds. A commoner feature counts for more, as does a short row."""
    labels = _clusters(features, rows, seed)
    features = [of_row | {("cluster", str(label))} for of_row, label in zip(features, labels, strict=True)]
    rows_with, covered = Counter(chain.from_iterable(features)), Counter[Feature]()

    def gain(row: int) -> float:
        worth = sum(WEIGHTS[key[0]] * rows_with[key] ** 0.5 / 2 ** covered[key] for key in sorted(features[row]))
        return worth / len(features[row]) ** 0.5

    # A row's gain only falls, so an outdated one is an upper bound.
    queue, chosen = sorted((-gain(row), row) for row in range(len(features))), list[int]()
    while queue and len(chosen) < rows:
        _, row = heapq.heappop(queue)
        if queue and (entry := (-gain(row), row)) > queue[0]:
            heapq.heappush(queue, entry)
        else:
            chosen.append(row)
            covered.update(features[row])
    return chosen


def _clusters(features: Sequence[set[Feature]], rows: int, seed: int) -> Iterable[int]:
    from sklearn.cluster import KMeans  # Slow to import.
    from sklearn.feature_extraction.text import TfidfVectorizer

    tfidf = TfidfVectorizer(analyzer=lambda of_row: [repr(feature) for feature in of_row if feature[0] != "pair"])
    clusters = min(1 + rows // ROWS_PER_CLUSTER, len(set(map(frozenset, features))), MOST_CLUSTERS)
    return KMeans(clusters, n_init=1, random_state=seed).fit_predict(tfidf.fit_transform(features)).tolist()


def _plain_text(example: Example, table: Table | None, language: Language) -> str:
    """Return the language's plain sentence for each of an example's facts."""
    sentences = []
    for triple in example.triples:
        subject, relation, cell = triple if table else _written(triple, language)
        value, words = ", ".join(table.values(relation, cell)) if table else cell, said_name(relation, table)
        is_flag = table and table.columns.get(relation, NEW_COLUMN).kind == "flag" and value in (YES, NO)
        if is_flag and (yes_and_no := language.flag_sentences(words, "", subject != NO_SUBJECT)):
            sentences.append(yes_and_no[value == NO].replace("{subject}", subject))
        elif value:
            template = language.plain_sentences(words)[subject == NO_SUBJECT]
            sentences.append(template.format(subject=subject, relation=" ".join(words), value=value))
    return language.space.join(sentences) or example.triples[0].subject


def _written(triple: Triple, language: Language) -> Triple:
    """Return a triple with its values as a text would write them: "Osvik Bridge" for `Osvik_Bridge`."""
    subject, value = write_by_rule(tf.constant(triple[::2]), ISO_STYLE, False, language).numpy()
    return Triple(subject.decode(), triple.relation, value.decode())
