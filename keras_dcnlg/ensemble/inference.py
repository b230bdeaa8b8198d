"""The one inference function: parse, route, plan, search, realise. `generate` calls it and the export holds it."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from keras_dcnlg.alignment.vocabulary import EDGE, FIRST_WORD, UNKNOWN
from keras_dcnlg.config import Config
from keras_dcnlg.decoding import Hypotheses, search
from keras_dcnlg.decoding.choices import choices_to_tokens
from keras_dcnlg.decoding.plans import chances_of_other_plans, rows_of_best_plans
from keras_dcnlg.ensemble.experts import search_by_expert
from keras_dcnlg.ensemble.groups import in_groups
from keras_dcnlg.ensemble.hierarchy import Hierarchy
from keras_dcnlg.ensemble.results import BETWEEN_VALUES
from keras_dcnlg.layers.base import Expert
from keras_dcnlg.models import Generator
from keras_dcnlg.routing import ROOT
from keras_dcnlg.text import coverage
from keras_dcnlg.text.context import read_contexts
from keras_dcnlg.text.licences import pronouns_of
from keras_dcnlg.text.ops import Features, chances_from, gather_rows, ints
from keras_dcnlg.text.parsing import Parsed, parse_requests
from keras_dcnlg.text.policy import Policy
from keras_dcnlg.text.realiser import join_pieces, whole_sentences, write_pieces
from keras_dcnlg.text.records import RecordParser
from keras_dcnlg.text.segments import cut_plans, join_segments
from keras_dcnlg.text.shortlist import Shortlist
from keras_dcnlg.text.source import lay_out

TOKENS_PER_WORD = 4 / 3  # Room for punctuation.


class Options(NamedTuple):
    """How one call decodes."""

    beam: tf.Tensor | int
    texts: tf.Tensor | int = 1  # For each input; at most `beam`.
    flat: tf.Tensor | bool = False
    strict: tf.Tensor | bool = False
    sample: tf.Tensor | bool = False  # Needs a beam of one.


_STRINGS = tf.TensorSpec([None], tf.string)
_OPTIONS = Options(*(tf.TensorSpec([], dtype) for dtype in (tf.int32, tf.int32, tf.bool, tf.bool, tf.bool)))
_OUTPUTS = {
    **dict.fromkeys(("expert", "error"), _STRINGS),
    **dict.fromkeys(("text", "spans", "missing_values"), tf.TensorSpec([None, None], tf.string)),
    **dict.fromkeys(("truncated", "fallback"), tf.TensorSpec([None, None], tf.bool)),
    "score": tf.TensorSpec([None, None], tf.float32),
    "missing": tf.TensorSpec([None, None], tf.int32),
}


class Inference:
    """Functions of `[batch]` requests, `[batch]` strings that seed sampling, `[batch]` contexts, and `Options`.

    Their `expert` and `error` are `[batch]`; all else is `[batch, texts]`.

    Attributes:
        from_triples: Takes `subject | relation | object` lines.
        from_records: Takes `column | value` lines. Only a model of a table has it.
        reads_context: Whether any node is a memory network. The others ignore the contexts.
        tables: The lookup tables that they use.
    """

    def __init__(self, root: Generator, hierarchy: Hierarchy | None, config: Config) -> None:
        self.root, self.hierarchy, self.config = root, hierarchy, config
        self.vocabulary, self.featuriser = root.preprocessor.vocabulary, root.preprocessor.featuriser
        self.policy = Policy(self.vocabulary, config)
        self.max_tokens = config.decoding.max_tokens or round(config.data.max_words * TOKENS_PER_WORD) + 1
        self.shortlist = Shortlist(self.vocabulary, config.decoding.shortlist)
        self.tables = [*self.featuriser.tables, self.policy.table, self.shortlist.table]
        self.tables += hierarchy.router.tables if hierarchy else ()
        self._paths = hierarchy.paths if hierarchy else [ROOT]
        self.roots = [root, *(hierarchy.other_roots if hierarchy else ())]
        self.reads_context = any(one.reads_context for one in self.roots)
        signature = [tf.TensorSpec([None, None, 3], tf.string), _STRINGS, _STRINGS, _STRINGS, _OPTIONS]
        self._shared = tf.function(self._answer, input_signature=signature, autograph=False)
        self.from_triples = self._behind(lambda requests: parse_requests(requests, config.data))
        if config.data.columns:
            parser = RecordParser(config.data.columns, config.data)
            self.tables.append(parser.table)
            self.from_records = self._behind(parser)

    def _behind(self, parse: Callable[[tf.Tensor], Parsed]) -> Callable[..., Features]:
        @tf.function(input_signature=[_STRINGS, _STRINGS, _STRINGS, _OPTIONS], autograph=False)
        def infer(requests: tf.Tensor, seeds: tf.Tensor, contexts: tf.Tensor, options: Options) -> Features:
            count = tf.size(requests)
            # An empty batch gets one row to work on, since several ops have no answer for none.
            columns = [tf.concat([rows, [""]], 0)[: tf.maximum(count, 1)] for rows in (requests, seeds, contexts)]

            def answer(rows: tf.Tensor) -> Features:
                own, *rest = (tf.gather(column, rows) for column in columns)
                return self._shared(*parse(own), *rest, options)

            return {name: cells[:count] for name, cells in in_groups(answer, columns[0], _OUTPUTS).items()}

        return infer

    def _answer(
        self, parts: tf.Tensor, error: tf.Tensor, seeds: tf.Tensor, contexts: tf.Tensor, options: Options
    ) -> Features:
        batch, context = tf.size(error), dict[str, tf.Tensor]()
        if self.reads_context:
            context, problem = read_contexts(contexts, self.featuriser, self.config.data)
            error = tf.where(error == "", problem, error)
        triples = self.featuriser(parts)
        # A relation that an update added is its branch's. To the root it is still new.
        is_new = options.flat & (triples["relation"] >= self.featuriser.first_added_relation)
        triples = self.policy(triples | {"relation": tf.where(is_new, UNKNOWN, triples["relation"])}, options.strict)
        digests = tf.as_string(tf.strings.to_hash_bucket_fast(tf.strings.reduce_join(parts, axis=[1, 2]), 2**62))
        seeds += digests
        node = (
            tf.where(options.flat, 0, self.hierarchy.router(parts)) if self.hierarchy else tf.zeros([batch], tf.int32)
        )

        # Each input has a row for each plan: all the first plans, then all the second.
        plans = tf.where(options.sample, 1, self.config.decoding.plans)
        inputs, length = tf.tile(tf.range(batch), [plans]), tf.shape(parts)[1]
        triples = gather_rows(triples, inputs)
        chances = tf.concat([_chances(seeds, length, options), chances_of_other_plans(digests, plans, length)], 0)
        plan = self.root.plan(triples, chances, self.config.decoding.break_bias)
        node_of, seed_of, context = tf.gather(node, inputs), tf.gather(seeds, inputs), gather_rows(context, inputs)
        pieces, found = self._write(triples, plan, context, node_of, seed_of, options)

        # From here on each text has a row: all the best ones, then all the second best.
        triples = gather_rows(triples, tf.tile(tf.range(batch * plans), [options.texts]))
        said = coverage.said_values(triples, pieces)
        rows = rows_of_best_plans(triples, said, found, batch, plans)
        plain, said = coverage.settle_debts(triples, said, self.vocabulary)
        missing = coverage.missing_values(triples, said)
        found |= join_pieces({name: tf.concat([pieces[name], plain[name]], axis=1) for name in pieces})
        found |= {
            "fallback": tf.reduce_any(plain["text"] != "", axis=1),
            "missing": tf.reduce_sum(ints(missing != ""), axis=1),
            "missing_values": tf.strings.reduce_join(missing, axis=1, separator=BETWEEN_VALUES),
        }
        # A bad row reads the blank that is added last.
        rows = tf.where((error == "")[:, None], rows, tf.size(found["text"]))
        outputs = {
            name: tf.gather(tf.concat([cells, tf.zeros_like(cells[:1])], 0), rows) for name, cells in found.items()
        }
        return outputs | {"expert": tf.where(error == "", tf.gather(self._paths, node), ""), "error": error}

    def _write(
        self, triples: Features, plan: Features, context: Features, node: tf.Tensor, seeds: tf.Tensor, options: Options
    ) -> tuple[Features, Features]:
        """The model's own part of each text as pieces, and its `score` and whether it is `truncated`."""
        batch, longest = tf.size(node), self.vocabulary.longest_plan if self.config.data.plan else None
        amendments = self.vocabulary.amendments
        learnt = [amendments[path].longest_plan if path in amendments else 0 for path in self._paths]
        rows, parts, steps = cut_plans(triples, plan, longest, tf.gather(learnt, node))
        if longest:
            cut, bias = steps.pop("cut"), self.config.decoding.break_bias
            afresh = tf.cond(tf.reduce_any(cut), lambda: self.root.plan(parts, break_bias=bias), lambda: steps)
            steps = {name: tf.where(cut, afresh[name], cells) for name, cells in steps.items()}
        source, strings = lay_out(parts, steps)
        forms = self.featuriser.phrasebook(source, strings)
        strings["form_text"] = forms.pop("form_text")
        source |= forms | gather_rows(context, rows)
        experts = tf.gather(self._paths, tf.gather(node, rows)) if amendments else None
        if self.shortlist.size < self.shortlist.vocabulary_size:
            source["shortlist"] = self.shortlist(parts, experts)
        if self.config.decoding.guard:
            pronouns = tf.gather(pronouns_of(triples), rows)
            source["licensed"] = self.featuriser.licences(parts, steps["step"] > 0, pronouns, experts)
        source["chances"] = _chances(tf.gather(seeds, rows) + parts["name"][:, 0, 1], self.max_tokens, options)
        found = self._search(source, tf.gather(node, rows), options)

        segments = tf.tile(tf.range(tf.size(rows)), [options.texts])
        rank = tf.repeat(tf.range(options.texts), tf.size(rows))
        chosen, score, truncated = (tf.gather_nd(tensor, tf.stack([segments, rank], 1)) for tensor in found)
        chosen = chosen[:, : tf.maximum(1, tf.reduce_max(tf.reduce_sum(ints(chosen > EDGE), axis=1)))]
        source = {name: tf.gather(source[name], segments) for name in ("key", "word", "verbatim", *forms)}
        strings = gather_rows(strings, segments)
        tokens = choices_to_tokens(chosen, source, FIRST_WORD + len(self.vocabulary.words))
        pieces = write_pieces(tokens, source, strings, self.vocabulary)

        # With nothing planned the model could only make something up, so the plain sentences stand alone.
        is_mute = (tf.reduce_max(plan["step"], axis=1) == 0) & tf.reduce_any(triples["owed"] > 0, axis=1)
        row = tf.gather(rows, segments)
        speaks = ~tf.gather(is_mute, row)
        kept = (
            (pieces["text"] != "")
            & speaks[:, None]
            & (whole_sentences(pieces) | ~(truncated & options.strict)[:, None])
        )
        texts, size = row + batch * rank, batch * options.texts
        return join_segments(pieces, kept, texts, size), {
            "score": tf.math.unsorted_segment_mean(tf.where(speaks, score, 0.0), texts, size),
            "truncated": tf.math.unsorted_segment_max(ints(truncated & speaks), texts, size) > 0,
        }

    def _search(self, source: Features, node: tf.Tensor, options: Options) -> Hypotheses:
        def decode(model: Generator, rows: Features, expert: Expert | None = None) -> Hypotheses:
            return search(model, rows, options.beam, self.max_tokens, self.config.decoding, expert, options.sample)

        if self.hierarchy is None:
            return decode(self.root, source)
        return search_by_expert(decode, source, node, self.root, self.hierarchy, (options.beam, self.max_tokens))


def _chances(seeds: tf.Tensor, steps: tf.Tensor | int, options: Options) -> tf.Tensor:
    """`[batch, steps]` numbers to sample by, or -1 if the call does not sample."""
    return tf.cond(
        options.sample, lambda: chances_from(seeds, tf.range(steps)), lambda: tf.fill([tf.size(seeds), steps], -1.0)
    )
