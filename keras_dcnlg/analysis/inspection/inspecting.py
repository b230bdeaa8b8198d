"""Report on the analysis of a data set: how the texts say each column, and what stands in the way of a good model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.alignment.plans import delexicalise
from keras_dcnlg.analysis.alignment.slots import with_paraphrases, with_slots
from keras_dcnlg.analysis.alignment.words import Match
from keras_dcnlg.analysis.analyse import Analysis, analyse
from keras_dcnlg.analysis.inspection.explaining import commonest_phrases, rival_words, unexplained_runs
from keras_dcnlg.analysis.inspection.summary import ColumnSummary, Inspection
from keras_dcnlg.analysis.licences import lent_words
from keras_dcnlg.analysis.vocabulary import NEVER, Vocabulary
from keras_dcnlg.config.config import Config
from keras_dcnlg.data.example import Example
from keras_dcnlg.data.shards import evenly_spaced
from keras_dcnlg.data.splitting import with_references
from keras_dcnlg.hub import SUGGESTED, SUGGESTED_FOR
from keras_dcnlg.values.cells import NEW_COLUMN, Table
from keras_dcnlg.values.keys import SHARED
from keras_dcnlg.values.number_formats import NumberFormat
from keras_dcnlg.values.tokens import CELL_WORDS, words_of_cell

QUICK_SHARD = 100_000  # The triples and words that `inspect` can analyse in seconds.
DESCRIBED_TEXTS = 2000  # The shares come from at most so many texts.
ENOUGH_FOR_NETWORKS, ENOUGH_FOR_PATTERNS = 200, 40  # In texts. Fifty rows pass, less the tenth that is held out.
ENOUGH_EXPLAINED = 0.7  # The share of the texts' words below which there is a warning.
SHOWN_WORDINGS = 3


def inspect(examples: Sequence[Example], config: Config | None = None) -> Inspection:
    """Say what a model can learn from these examples. It takes seconds, and needs no TensorFlow.

    This is the analysis with which `train` starts, though of a smaller sample if the data is large.

    Args:
        examples: Training examples.
        config: The settings, of which `data.kinds` and `data.language` matter most.

    Raises:
        InputError: No example has a reference.
    """
    config = config or Config()
    data = config.data.model_copy(update={"shard_size": min(config.data.shard_size, QUICK_SHARD)})
    return describe(analyse(with_references(examples, "inspect"), data, config.decoding.wording), config)


def describe(analysis: Analysis, config: Config) -> Inspection:
    """Return the report on an analysis, with the warnings that apply to a run with these settings."""
    vocabulary, columns = analysis.vocabulary, analysis.config.columns
    sample = evenly_spaced([alignment for group in analysis.aligned.values() for alignment in group], DESCRIBED_TEXTS)
    alignments = [with_paraphrases(with_slots(alignment, vocabulary.cues), vocabulary.phrases) for alignment in sample]
    texts = [delexicalise(alignment, vocabulary.forms) for alignment in alignments]

    summaries = _summaries(alignments, vocabulary)
    if vocabulary.table and vocabulary.table.has_subject and columns and columns.subject:
        named = fmean(
            any(token.slot == SHARED + alignment.triples[0].subject for token in text)
            for alignment, text in zip(alignments, texts, strict=True)
        )
        summaries = {columns.subject: ColumnSummary("name", 1.0, named, "as the subject", [])} | summaries
    explained, runs = unexplained_runs(texts, [lent_words(alignment) for alignment in alignments])
    unexplained = commonest_phrases(runs, vocabulary.language.space)
    count = sum(len(example.references) for example in analysis.examples)
    return Inspection(
        inputs=len(analysis.examples),
        texts=count,
        language=vocabulary.language_tag,
        explained=explained,
        columns=summaries,
        unexplained=unexplained,
        warnings=list(_warnings(count, explained, unexplained, vocabulary, config)),
        meanings=analysis.findings,
        doubts=[*analysis.chances, *(rival_words(alignments, texts, vocabulary) if vocabulary.table else ())],
    )


def _summaries(alignments: Sequence[Alignment], vocabulary: Vocabulary) -> dict[str, ColumnSummary]:
    """Return how often each column is filled and said, and how. The commonest comes first."""
    table = vocabulary.table or Table(columns={})
    lending = {name for name, column in table.columns.items() if column.lends_words}
    filled, said, copied = Counter[str](), Counter[str](), Counter[str]()
    wordings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for alignment in alignments:
        column_of_role = table.columns_in(alignment.triples)
        names = [column_of_role.get(triple.relation, triple.relation) for triple in alignment.triples]
        filled.update(name for name in dict.fromkeys(names) if name not in table.conditions)
        slots = dict.fromkeys(zip(alignment.slots, names, strict=True))
        found = [(mention, name) for mention in alignment.mentions for slot, name in slots if slot == mention.slot]
        words = set(CELL_WORDS.findall(alignment.text.lower()))
        lent = {name for _, name, cell in alignment.triples if name in lending and words & set(words_of_cell(cell))}
        said.update({name for _, name in found} | lent)
        copied.update({name for mention, name in found if mention.match != Match.PARAPHRASE})
        for mention, name in found:
            if mention.match == Match.PARAPHRASE:
                wordings[name][f"{mention.value} → {alignment.text[mention.start : mention.end]}"] += 1
    sources = {
        source for name, value in table.derived.items() if value.wordings != {} for source in table.sources(name)
    }

    def how(name: str) -> str:
        if name in lending:
            return "by words from inside the cell"
        if vocabulary.said.get(name) == NEVER:
            return "only through what follows from it" if name in sources else "hardly ever, so new texts leave it out"
        if (formats := table.columns.get(name, NEW_COLUMN).formats) and formats != [str(NumberFormat())]:
            return f"in the format {' or '.join(formats)}"
        return "in learnt wordings" if 2 * copied[name] < said[name] else "copied, or" if wordings[name] else "copied"

    return {
        name: ColumnSummary(
            table.columns[name].kind if name in table.columns else "relation",
            count / len(alignments),
            said[name] / count,
            how(name),
            [wording for wording, _ in wordings[name].most_common(SHOWN_WORDINGS)],
        )
        for name, count in filled.most_common()
    }


def _warnings(
    texts: int, explained: float, unexplained: Mapping[str, float], vocabulary: Vocabulary, config: Config
) -> Iterator[str]:
    by_patterns = vocabulary.table is not None and not config.decoding.free
    if by_patterns and texts < ENOUGH_FOR_PATTERNS:
        yield (
            f"there are too few rows: {texts:,} texts. A sentence must stand in three to become a sound pattern, and "
            "other facts get plain sentences. Add rows until there are about fifty, or write the patterns yourself."
        )
    elif texts < ENOUGH_FOR_NETWORKS and not (config.pretrained.name or by_patterns):
        has_t5 = vocabulary.language_tag.partition("-")[0] in SUGGESTED_FOR
        yield (
            f"there are too few rows: {texts:,} texts. Unless they follow a few patterns, a model will write broken "
            f"sentences. {f'Train with --pretrained {SUGGESTED}, or add' if has_t5 else 'Add'} rows until there are "
            f"at least {ENOUGH_FOR_NETWORKS} texts, or use a template."
        )
    if explained < ENOUGH_EXPLAINED:
        such_as = f', such as "{next(iter(unexplained))}"' if unexplained else ""
        outcome = "new texts will leave the rest out" if by_patterns else "a model would have to make things up"
        yield (
            f"the data explains only {explained:.0%} of the texts' words, so {outcome}"
            f"{such_as}. Add columns for what the texts say, or cut the texts down to what the columns hold."
        )
