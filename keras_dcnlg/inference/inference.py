"""The one inference function. `generate` calls it, and the export holds it.

`Inference._by_patterns` and `Inference._by_network` list the stages of the two ways to write. In the second, the
tensors have a row for each input until `plan`, for each plan until `cut_into_segments`, and for each segment until
`join_segments`.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, cast

import tensorflow as tf

from keras_dcnlg.analysis.vocabulary import UNKNOWN
from keras_dcnlg.checking.checker import Reviewer
from keras_dcnlg.checking.findings import Findings, find_faults
from keras_dcnlg.checking.reasons import EMPTY
from keras_dcnlg.config.config import Config
from keras_dcnlg.errors import InputError
from keras_dcnlg.facts.context import read_contexts
from keras_dcnlg.facts.parsing import NOTHING_TO_SAY, Parsed, RowParser, parse_requests
from keras_dcnlg.facts.policy import Policy, with_plain
from keras_dcnlg.finishing.wording import OwnWording
from keras_dcnlg.inference.experts import write_by_expert, write_in_turn
from keras_dcnlg.inference.familiarity import PRETRAINED, Familiarity, for_pretrained
from keras_dcnlg.inference.hierarchy import Hierarchy
from keras_dcnlg.inference.limits import LENGTH, in_groups, with_only, with_room_for, within_length
from keras_dcnlg.inference.planning import best_of_plans, cut_into_segments, digests_of, join_segments, plan_inputs
from keras_dcnlg.inference.reviewing import Editor
from keras_dcnlg.models.generator import Generator
from keras_dcnlg.models.no_network import NoNetwork
from keras_dcnlg.patterns.pattern import Patterns
from keras_dcnlg.patterns.writing.rows import PatternWriter
from keras_dcnlg.patterns.writing.triples import RelationWriter
from keras_dcnlg.routing import ROOT
from keras_dcnlg.search.choices import LAST_STEPS
from keras_dcnlg.search.writing import UNROLL, WriteOptions
from keras_dcnlg.tensors.ops import gather_rows, ints, is_one_of, merged
from keras_dcnlg.tensors.types import Context, Facts, Pieces, Planned, Tensors, Written
from keras_dcnlg.values.tokens_tf import pronouns_of
from keras_dcnlg.wording import rules_in_force

TOKENS_PER_WORD = 4 / 3  # Room for punctuation.
NETWORK_LINES, PATTERN_LINES = 256, 4096  # In a group of requests. A search word by word slows with its longest text.


class Options(NamedTuple):
    """How one call decodes."""

    beam: tf.Tensor | int
    texts: tf.Tensor | int = 1  # For each input; at most `beam`.
    flat: tf.Tensor | bool = False
    strict: tf.Tensor | bool = False
    sample: tf.Tensor | bool = False  # Needs a beam of one.


class _Requests(NamedTuple):
    lines: tf.Tensor
    seeds: tf.Tensor
    contexts: tf.Tensor
    room: tf.Tensor  # For how many facts the limit on words leaves it.


_STRINGS = tf.TensorSpec([None], tf.string)
_COUNTS = tf.TensorSpec([None], tf.int32)
_OPTIONS = Options(*(tf.TensorSpec([], dtype) for dtype in (tf.int32, tf.int32, tf.bool, tf.bool, tf.bool)))
_OUTPUTS = {
    **dict.fromkeys(("expert", "error"), _STRINGS),
    **dict.fromkeys(
        ("text", "spans", "missing_values", "review", "patterns", "unapproved"), tf.TensorSpec([None, None], tf.string)
    ),
    **dict.fromkeys(("truncated", "fallback", "approved"), tf.TensorSpec([None, None], tf.bool)),
    "score": tf.TensorSpec([None, None], tf.float32),
    "missing": tf.TensorSpec([None, None], tf.int32),
}
_ALL = _OUTPUTS | LENGTH | {"rejected": tf.TensorSpec([None], tf.bool)}


class Inference:
    """Functions of `[batch]` requests, `[batch]` strings that seed sampling, `[batch]` contexts, and `Options`.

    Their `expert` and `error` are `[batch]`; all else is `[batch, texts]`.

    Attributes:
        from_triples: Takes `subject | relation | object` lines.
        answer: What `generate` calls: `from_triples`, unless a saved graph has taken its place.
        from_records: Takes `column | value` lines. Only a model of a table has it.
        patterns: What writes a table's texts, or those that its networks get wrong.
        by_relation: What writes the triples that a network gets wrong or leaves out.
        entries: The patterns of either, as the user sees them.
        uses_networks: Whether any text is written word by word.
        reads_context: Whether any node is a memory network. The others ignore the contexts.
    """

    def __init__(
        self,
        root: Generator,
        hierarchy: Hierarchy | None,
        config: Config,
        reviewer: Reviewer | None = None,
        pretrained: Generator | None = None,
        patterns: Patterns | None = None,
    ) -> None:
        self.pretrained = pretrained
        self.root, self.hierarchy, self.config, self.reviewer = root, hierarchy, config, reviewer
        self.vocabulary, self.featuriser = root.preprocessor.vocabulary, root.preprocessor.featuriser
        self.rules = rules_in_force(config.decoding.wording, self.vocabulary, config.data.columns)
        self.policy = Policy(
            self.vocabulary, config, (pretrained or root).words_new_relations, list(self.rules.columns)
        )
        self._own = OwnWording(self.rules, self.vocabulary, config.decoding.wording) if self.rules.columns else None
        self.patterns, self.by_relation = self._pattern_writers(patterns)
        writer = self.patterns or self.by_relation
        self.entries = writer.entries if writer else []
        guards = patterns and self.by_relation and config.decoding.guard
        self._familiarity = Familiarity(patterns, self.vocabulary) if patterns and guards else None
        find = self.find_faults if reviewer else None
        self._editor = Editor(self.vocabulary, config.decoding, self.rules, self._own, find, self.by_relation)
        self._claiming = [node.path for node in hierarchy.router.nodes if node.claims] if hierarchy else []
        self.uses_networks = not self.patterns or config.decoding.free or bool(self._claiming)
        if self.uses_networks and isinstance(root, NoNetwork):
            raise InputError("--free: this run has only patterns. Train without --preset patterns to get networks.")
        room = round(config.data.max_words * TOKENS_PER_WORD) + 1
        longest = self.vocabulary.longest_text and self.vocabulary.longest_text + LAST_STEPS
        self.max_tokens = config.decoding.max_tokens or UNROLL * math.ceil(max(room, longest) / UNROLL)
        self.roots = [root, *(hierarchy.other_roots if hierarchy else ())]
        self.reads_context = self.uses_networks and any(one.reads_context for one in self.roots)
        self.paths = hierarchy.paths if hierarchy else [ROOT]
        self.paths = [*self.paths, PRETRAINED] if pretrained else self.paths
        self._tables = [*self.featuriser.tables, *self.policy.tables, *(hierarchy.router.tables if hierarchy else ())]
        self._tables += reviewer.tables if reviewer else ()
        respell = root.preprocessor.respeller
        self._tables += (
            table for part in (self._own, writer, respell, self._familiarity) if part for table in part.tables
        )

        parsed = [tf.TensorSpec([None, None, 3], tf.string), _STRINGS]
        trace = partial(tf.function, autograph=False)
        self._patterns_graph = trace(self._by_patterns, input_signature=[*parsed, _STRINGS, _COUNTS, _OPTIONS])
        self._network_graph = trace(self._by_network, input_signature=[*parsed, _STRINGS, _COUNTS, _STRINGS, _OPTIONS])
        self.from_triples = self._with_parser(
            lambda requests: parse_requests(requests, config.data, self.policy.cells, respell)
        )
        self.answer: Callable[..., Tensors] = self.from_triples
        if config.data.columns:
            parser = RowParser(config.data.columns, config.data, self.policy.cells)
            self._tables.append(parser.table)
            self.from_records = self._with_parser(parser)

    @property
    def tables(self) -> list[tf.lookup.StaticHashTable]:
        """The lookup tables that the functions use, which an export must hold."""
        return [
            *self._tables,
            *(table for root in (*self.roots, self.pretrained) if root for table in root.lookup_tables),
        ]

    @property
    def resources(self) -> list[tf.Tensor]:
        """The handles of all the tables and variables that the functions may use, in a fixed order."""
        models = [*self.roots, *(self.reviewer.checkers if self.reviewer else ()), self.pretrained]
        variables = [weight.value for model in models if model for weight in model.variables]
        variables += self.hierarchy.variables if self.hierarchy else ()
        holder = tf.Module()
        holder.tables = self.tables  # A tokenizer keeps its resource inside it.
        parts = tf.train.TrackableView(holder).descendants()
        handles = [one.resource_handle for one in parts if hasattr(one, "resource_handle")]
        return handles + [one.handle for one in variables]

    def _pattern_writers(self, patterns: Patterns | None) -> tuple[PatternWriter | None, RelationWriter | None]:
        """Return the writer of a table's patterns, if the run or its wording has any, and that for triples."""
        decoding, learnt, sayable = (
            self.config.decoding,
            patterns or Patterns(),
            [*self.policy.sayable, *self.rules.columns],
        )
        if decoding.approved and decoding.free:
            raise InputError("--approved writes from patterns, and --free does not. Leave one of them out.")
        if not self.vocabulary.table:
            return None, RelationWriter(learnt, self.vocabulary, decoding, self.rules, self._own, sayable)
        if patterns or isinstance(self.root, NoNetwork) or (decoding.wording and decoding.wording.patterns):
            return PatternWriter(learnt, self.vocabulary, self.config, self.rules, self._own, sayable), None
        if decoding.approved:
            raise InputError("--approved: this run has no patterns. `train` learns them from a table.")
        return None, None

    def _with_parser(self, parse: Callable[[tf.Tensor], Parsed]) -> tf.types.experimental.PolymorphicFunction:
        """Return a function that parses requests, and answers them within the limit on words."""

        @tf.function(input_signature=[_STRINGS, _STRINGS, _STRINGS, _OPTIONS], autograph=False)
        def infer(requests: tf.Tensor, seeds: tf.Tensor, contexts: tf.Tensor, options: Options) -> Tensors:
            count = tf.size(requests)
            # An empty batch gets one row to work on, since several ops have no answer for none.
            columns = [tf.concat([rows, [""]], 0)[: tf.maximum(count, 1)] for rows in (requests, seeds, contexts)]

            def answer(rows: tf.Tensor, room: tf.Tensor) -> Tensors:
                return self._answer(parse, _Requests._make([*gather_rows(columns, rows), room]), options)

            size, limit = tf.size(columns[0]), self.config.decoding.max_words
            every = tf.range(size)
            best = within_length(answer, _blank(size, options), limit) if limit else answer(every, every)
            return {name: best[name][:count] for name in _OUTPUTS}

        return infer

    def _answer(self, parse: Callable[[tf.Tensor], Parsed], requests: _Requests, options: Options) -> Tensors:
        """Return each request's outputs: those of its network where that writes and passes, and else of patterns."""

        def by_patterns(own: _Requests) -> Tensors:
            def answer(rows: tf.Tensor) -> Tensors:
                group = gather_rows(own, rows)
                return self._patterns_graph(*parse(group.lines), group.seeds, group.room, options)

            return in_groups(answer, own.lines, _ALL, PATTERN_LINES)

        def by_network(rows: tf.Tensor) -> Tensors:
            group = gather_rows(requests, rows)
            return self._network_graph(*parse(group.lines), group.seeds, group.room, group.contexts, options)

        if not self.uses_networks:
            return by_patterns(requests)
        written = in_groups(by_network, requests.lines, _ALL, NETWORK_LINES)
        if not self.patterns:
            return written
        # An update's wordings are in no pattern, so its experts keep their mended texts.
        is_rejected = written["rejected"] | (not self.config.decoding.free)
        rejected = tf.where(
            is_rejected & (~is_one_of(written["expert"], self._claiming) | self.config.decoding.approved)
        )

        def replaced() -> Tensors:
            found = by_patterns(gather_rows(requests, rejected[:, 0]))
            return {name: tf.tensor_scatter_nd_update(written[name], rejected, found[name]) for name in _ALL}

        return tf.cond(tf.size(rejected) > 0, replaced, lambda: written)

    def _facts(self, parts: tf.Tensor, options: Options) -> Facts:
        facts = self.describe(parts, options)
        facts = self._own.marked(facts) if self._own else facts
        if self.by_relation and not self.pretrained:
            # A small network garbles some new relations in ways that its checker cannot see.
            is_new = (facts["is_new"] * facts["required"] > 0) & self._editor.mends
            facts = with_plain(facts, is_new | self._is_strange(facts))
        return self.by_relation.marked(facts) if self.by_relation else facts

    def _is_strange(self, facts: Facts) -> tf.Tensor:
        return self._familiarity.is_strange(facts) if self._familiarity else tf.zeros_like(facts["relation"], tf.bool)

    def _by_patterns(
        self, parts: tf.Tensor, error: tf.Tensor, seeds: tf.Tensor, room: tf.Tensor, options: Options
    ) -> Tensors:
        """Return the outputs of the patterns that each row's expert prefers, for `[batch, facts, 3]` strings."""
        write, node = cast(PatternWriter, self.patterns), self.route(parts, options)
        facts = write.marked(self._facts(parts, options))
        if self.config.decoding.max_words:
            facts, room = with_room_for(facts, room, write.steps(facts))
        seeds = tf.cond(options.sample, lambda: seeds + digests_of(parts), lambda: seeds)
        outputs = write(facts, node, options.texts, seeds, options.sample)
        outputs["rejected"] = tf.zeros_like(outputs["truncated"])
        return _unless_failed(outputs, tf.gather(self.paths, node), error) | {"facts": room}

    def _by_network(
        self,
        parts: tf.Tensor,
        error: tf.Tensor,
        seeds: tf.Tensor,
        room: tf.Tensor,
        contexts: tf.Tensor,
        options: Options,
    ) -> Tensors:
        """Return the outputs of each row's network, which plans, writes word by word, and is checked."""
        config = self.config.decoding
        if self.policy.only and self.policy.cells is None:
            parts, error = with_only(parts, error, self.policy.only)
        facts = self._facts(parts, options)
        if config.max_words:
            facts, room = with_room_for(facts, room, self.root.plan(facts, break_bias=config.break_bias)["step"])
        context, error = self._read_contexts(contexts, error)
        node = self.route(parts, options)
        if self.pretrained:
            is_far = (node == 0) & (self.hierarchy is not None and self.hierarchy.router.is_split)
            is_far |= tf.reduce_any(self._is_strange(facts), axis=1)
            is_pretrained, facts = for_pretrained(facts, is_far | options.flat)
            node = tf.where(is_pretrained, len(self.paths) - 1, node)
        experts, batch = tf.gather(self.paths, node), tf.size(error)

        inputs, plan, seeds = plan_inputs(self.root, facts, parts, seeds, options.sample, config)
        in_order = merged(facts, {"step": plan["step"][:batch]})
        if config.approved and self.by_relation:
            return _unless_failed(self._editor.without_network(in_order, options.texts), experts, error) | {
                "facts": room
            }
        each = facts, context, experts, pronouns_of(facts, self.featuriser.language), node
        each = each if inputs is None else gather_rows(each, inputs)
        planned = Planned(each[0], plan, *each[1:4], seeds)
        written = self._write(planned, each[4], options._replace(texts=options.beam) if self._editor.ranks else options)
        written = written if inputs is None else best_of_plans(planned.facts, written, batch)
        outputs = self._editor(in_order, written, experts, options.texts, options.flat)
        return _unless_failed(outputs, experts, error) | {"facts": room}

    def find_faults(self, facts: Facts, pieces: Pieces, experts: tf.Tensor, max_doubt: tf.Tensor) -> Findings:
        """Return what is wrong with a text for each input, as the checker of each one's expert reads it."""
        return find_faults(facts, pieces, experts, cast(Reviewer, self.reviewer), self.featuriser, max_doubt)

    def describe(self, parts: tf.Tensor, options: Options) -> Facts:
        """Return the inputs' facts, with the policy's marks."""
        facts = self.featuriser(parts)
        # A relation that an update added is its branch's. To the root it is still new.
        is_new = options.flat & (facts["relation"] >= self.featuriser.first_added_relation)
        facts["relation"] = tf.where(is_new, UNKNOWN, facts["relation"])
        return self.policy(facts, options.strict)

    def _read_contexts(self, contexts: tf.Tensor, error: tf.Tensor) -> tuple[Context, tf.Tensor]:
        """Return the contexts as ids, and each row's first error."""
        if not self.reads_context:
            return {}, error
        context, problem = read_contexts(contexts, self.featuriser, self.config.data)
        return context, tf.where(error == "", problem, error)

    def route(self, parts: tf.Tensor, options: Options) -> tf.Tensor:
        """Return the index of the node that writes each input's text."""
        if self.hierarchy is None:
            return tf.zeros(tf.shape(parts)[:1], tf.int32)
        return tf.where(options.flat, 0, self.hierarchy.router(parts))

    def _write(self, planned: Planned, node: tf.Tensor, options: Options) -> Written:
        """Return the model's texts for each plan. A long plan is written in segments."""
        config = self.config.decoding
        longest = tf.gather([self.vocabulary.longest_plan_of(path) for path in self.paths], node)
        rows, segments = cut_into_segments(self.root, planned, longest, config.break_bias)
        how = WriteOptions(options.beam, options.texts, options.sample, self.max_tokens, config)
        by_expert, node = partial(write_by_expert, self.root, self.hierarchy, options=how), tf.gather(node, rows)
        if pretrained := self.pretrained:
            written = write_in_turn(
                [by_expert, lambda own, _: pretrained.write(own, how)],
                ints(node == len(self.paths) - 1),
                segments,
                node,
                how,
            )
        else:
            written = by_expert(segments, node)
        return join_segments(written, rows, planned, options.strict)


def _blank(size: tf.Tensor, options: Options) -> Tensors:
    return {name: tf.zeros([size, options.texts][: spec.shape.rank], spec.dtype) for name, spec in _ALL.items()}


def _unless_failed(finished: Tensors, experts: tf.Tensor, error: tf.Tensor) -> Tensors:
    """Return the finished texts with each row's expert and error. A row that has an error gets blank ones."""
    outputs = {name: tf.where((error == "")[:, None], cells, tf.zeros_like(cells)) for name, cells in finished.items()}
    outputs["review"] = tf.where((error == NOTHING_TO_SAY)[:, None], f"{EMPTY} |  | ", outputs["review"])
    of_first = {name: outputs[name][:, 0] for name in ("words", "rejected")}
    return outputs | of_first | {"expert": tf.where(error == "", experts, ""), "error": error}
