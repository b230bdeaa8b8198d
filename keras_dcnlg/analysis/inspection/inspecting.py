"""Learn a lexicon from a sample of the data, as training would, and report on it."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import Aligner, delexicalise
from keras_dcnlg.analysis.alignment.slots import with_paraphrases, with_slots
from keras_dcnlg.analysis.alignment.tokens import cut_to_words
from keras_dcnlg.analysis.alignment.words import Match, count_words
from keras_dcnlg.analysis.columns.kinds import infer_table
from keras_dcnlg.analysis.columns.learning import learn_meanings
from keras_dcnlg.analysis.inspection.explaining import Rivals, commonest_phrases, find_rivals, unexplained_runs
from keras_dcnlg.analysis.inspection.summary import ColumnSummary, Inspection
from keras_dcnlg.analysis.learning import language_of, learn_vocabulary
from keras_dcnlg.analysis.licences import lent_words
from keras_dcnlg.analysis.vocabulary import NEVER, Vocabulary
from keras_dcnlg.config.config import Config
from keras_dcnlg.config.sections import DataConfig
from keras_dcnlg.data.columns import shared_columns
from keras_dcnlg.data.example import Example, Triple
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.data.splitting import with_references
from keras_dcnlg.hub import SUGGESTED, SUGGESTED_FOR
from keras_dcnlg.values.cells import Table
from keras_dcnlg.values.keys import SHARED
from keras_dcnlg.values.number_formats import NumberFormat
from keras_dcnlg.values.tokens import CELL_WORDS, words_of_cell

SAMPLE_TEXTS, SAMPLE_SIZE = 2000, 60_000  # The size is in triples and words.
ENOUGH_TEXTS, ENOUGH_FOR_PATTERNS = 200, 40  # Of fifty rows, a tenth are held out.
ENOUGH_EXPLAINED = 0.7
SHOWN_WORDINGS = 3


def inspect(examples: Sequence[Example], config: Config | None = None) -> Inspection:
    """Say what a model can learn from these examples. It takes seconds, and needs no TensorFlow.

    Args:
        examples: Training examples.
        config: The settings, of which `data.kinds` and `data.language` matter most.

    Raises:
        InputError: No example has a reference.
    """
    config, examples = config or Config(), with_references(examples, "inspect")
    data = config.data.model_copy(update={"columns": config.data.columns or shared_columns(examples)})
    language = language_of(examples, data.language)
    kinds = infer_table(examples, data.columns, language, data.kinds) if data.columns else None
    table, findings, chances = (
        learn_meanings(examples, kinds, data, config.decoding.wording) if kinds else (None, [], [])
    )
    alignments = list(_aligned_sample(examples, data, Aligner(language, table is not None, table)))
    relations = {triple.relation for one in alignments for triple in one.triples}
    words = {name: regex.findall(r"\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+|\d+", name) for name in relations}
    vocabulary = learn_vocabulary(alignments, data, words)
    alignments = [with_paraphrases(with_slots(one, vocabulary.cues), vocabulary.phrases) for one in alignments]

    texts = [delexicalise(one, vocabulary.forms) for one in alignments]
    explained, runs = unexplained_runs(texts, [lent_words(one) for one in alignments])
    columns = _summaries(alignments, vocabulary)
    if table and table.has_subject and data.columns and data.columns.subject:
        named = fmean(
            any(token.slot == SHARED + one.triples[0].subject for token in text)
            for one, text in zip(alignments, texts, strict=True)
        )
        columns = {data.columns.subject: ColumnSummary("name", 1.0, named, "as the subject", [])} | columns
    count = sum(len(example.references) for example in examples)
    unexplained = commonest_phrases(runs, language.space)
    warnings = _warnings(
        count,
        explained,
        unexplained,
        language.tag,
        bool(config.pretrained.name),
        bool(table) and not config.decoding.free,
    )
    rivals = find_rivals(alignments, texts, vocabulary.singulars) if table else []
    doubts = [*chances, *(_doubt_of(one, vocabulary) for one in rivals)]
    return Inspection(len(examples), count, language.tag, explained, columns, unexplained, warnings, findings, doubts)


def _doubt_of(rivals: Rivals, vocabulary: Vocabulary) -> str:
    if set(map(str.lower, rivals.counts)) <= set(map(str.lower, vocabulary.guarded)):
        return f"{rivals}, and no column explains which. They state a fact that the table lacks. Add a column for it."
    return f"{rivals}, and no column explains which. Unless they mean the same, add a column that does."


def _aligned_sample(examples: Sequence[Example], data: DataConfig, align: Aligner) -> Iterator[Alignment]:
    sample = evenly_spaced(examples, SAMPLE_TEXTS)
    pairs = [(example.triples, cut_to_words(text, data.max_words)) for example in sample for text in example.references]
    size = fmean(len(triples) + count_words(text) for triples, text in pairs)
    for triples, text in evenly_spaced(pairs, min(SAMPLE_TEXTS, max(ENOUGH_TEXTS, int(SAMPLE_SIZE / size)))):
        facts = (align.table and align.table.facts(triples)) or triples
        yield align([Triple(*fact) for fact in facts], text)


def _summaries(alignments: Sequence[Alignment], vocabulary: Vocabulary) -> dict[str, ColumnSummary]:
    table = vocabulary.table or Table(columns={})
    columns, filled, said, copied = table.columns, Counter[str](), Counter[str](), Counter[str]()
    read = {source for name, one in table.derived.items() if one.wordings != {} for source in table.sources(name)}
    wordings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for one in alignments:
        relations: defaultdict[str, set[str]] = defaultdict(set)
        given = table.columns_in(one.triples)
        names = [given.get(triple.relation, triple.relation) for triple in one.triples]
        filled.update(name for name in dict.fromkeys(names) if name not in table.conditions)
        for slot, name in zip(one.slots, names, strict=True):
            relations[slot].add(name)
        found = [(mention, name) for mention in one.mentions for name in relations[mention.slot]]
        words = set(CELL_WORDS.findall(one.text.lower()))
        lending = {
            name
            for _, name, cell in one.triples
            if name in columns and columns[name].lends_words and words.intersection(words_of_cell(cell))
        }
        said.update({name for _, name in found} | lending)
        copied.update({name for mention, name in found if mention.match != Match.PARAPHRASE})
        for mention, name in found:
            if mention.match == Match.PARAPHRASE:
                wordings[name][f"{mention.value} → {one.text[mention.start : mention.end]}"] += 1

    def how(name: str) -> str:
        if name in columns and columns[name].lends_words:
            return "by words from inside the cell"
        if vocabulary.said.get(name) == NEVER:
            return "only through what follows from it" if name in read else "hardly ever, so new texts leave it out"
        if name in columns and (formats := columns[name].formats) and formats != [str(NumberFormat())]:
            return f"in the format {' or '.join(formats)}"
        return "in learnt wordings" if 2 * copied[name] < said[name] else "copied, or" if wordings[name] else "copied"

    return {
        name: ColumnSummary(
            columns[name].kind if name in columns else "relation",
            count / len(alignments),
            said[name] / count,
            how(name),
            [wording for wording, _ in wordings[name].most_common(SHOWN_WORDINGS)],
        )
        for name, count in filled.most_common()
    }


def _warnings(
    texts: int,
    explained: float,
    unexplained: Mapping[str, float],
    language: str,
    is_pretrained: bool,
    by_patterns: bool,
) -> list[str]:
    warnings = []
    if by_patterns and texts < ENOUGH_FOR_PATTERNS:
        warnings.append(
            f"there are too few rows: {texts:,} texts. A sentence must stand in three to become a sound pattern, and "
            "other facts get plain sentences. Add rows until there are about fifty, or write the patterns yourself."
        )
    elif texts < ENOUGH_TEXTS and not (is_pretrained or by_patterns):
        mend = f"Add rows until there are at least {ENOUGH_TEXTS} texts, or use a template."
        mend = (
            f"Train with --pretrained {SUGGESTED}, or a{mend[1:]}"
            if language.partition("-")[0] in SUGGESTED_FOR
            else mend
        )
        warnings.append(
            f"there are too few rows: {texts:,} texts. Unless they follow a few patterns, a model will write broken "
            f"sentences. {mend}"
        )
    if explained < ENOUGH_EXPLAINED:
        such_as = f', such as "{next(iter(unexplained))}"' if unexplained else ""
        outcome = "new texts will leave the rest out" if by_patterns else "a model would have to make things up"
        warnings.append(
            f"the data explains only {explained:.0%} of the texts' words, so {outcome}"
            f"{such_as}. Add columns for what the texts say, or cut the texts down to what the columns hold."
        )
    return warnings


def print_warnings(examples: Sequence[Example], config: Config) -> None:
    """Print the warnings of `inspect` on standard error, as training does before it starts."""
    for warning in inspect(examples, config).warnings:
        print(f"warning: {warning} `dcnlg inspect` shows more.", file=sys.stderr)
