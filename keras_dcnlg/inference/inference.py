"""The inference function. `generate` calls it, and the export holds it.

There are two ways to write: `Inference._by_patterns` and `Inference._by_network` list their stages.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import cast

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
from keras_dcnlg.inference.answering import (
    ALL_FACTS,
    OF_EACH_INPUT,
    OF_EACH_TEXT,
    Answer,
    Options,
    Requests,
    in_groups,
    with_alternatives,
    with_rows,
    within_length,
)
from keras_dcnlg.inference.experts import NO_WRITER, Writer, write_by_expert, write_in_turn
from keras_dcnlg.inference.familiarity import PRETRAINED, Familiarity, for_pretrained
from keras_dcnlg.inference.hierarchy import Hierarchy
from keras_dcnlg.inference.limits import with_only, with_room_for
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
from keras_dcnlg.tensors.tracing import traced
from keras_dcnlg.tensors.types import Context, Facts, Pieces, Plan, Planned, Tensors, Written
from keras_dcnlg.values.tokens_tf import pronouns_of
from keras_dcnlg.wording import rules_in_force

TOKENS_PER_WORD = 4 / 3  # Room for punctuation.
NETWORK_LINES, PATTERN_LINES = 256, 4096  # In a group of requests. A search word by word slows with its longest text.


Parse = Callable[[tf.Tensor], Parsed]

_STRINGS = tf.TensorSpec([None], tf.string)
_REQUESTS = Requests(_STRINGS, _STRINGS, _STRINGS, tf.TensorSpec([None], tf.int32))
_OPTIONS = Options(*(tf.TensorSpec([], dtype) for dtype in (tf.int32, tf.int32, tf.bool, tf.bool, tf.bool)))


class Inference:
    """Functions of `[batch]` requests, `[batch]` strings that seed sampling, `[batch]` contexts, and `Options`.

    Their `expert` and `error` are `[batch]`; all else is `[batch, texts]`.

    Attributes:
        from_triples: Takes `subject | relation | object` lines.
        answer: What `generate` calls: `from_triples`, unless a saved graph has taken its place.
        from_records: Takes `column | value` lines. Only a model of a table has it.
        patterns: What writes a table's texts, or those that its networks get wrong.
        by_relation: For triples, what writes those that a network gets wrong or leaves out.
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
        self.root, self.hierarchy, self.config = root, hierarchy, config
        self.reviewer, self.pretrained = reviewer, pretrained
        self.vocabulary, self.featuriser = root.preprocessor.vocabulary, root.preprocessor.featuriser
        self.roots = [root, *(hierarchy.other_roots if hierarchy else ())]
        self.paths = (hierarchy.paths if hierarchy else [ROOT]) + [PRETRAINED] * bool(pretrained)
        vocabulary, decoding = self.vocabulary, config.decoding
        room = round(config.data.max_words * TOKENS_PER_WORD) + 1
        longest = vocabulary.longest_text and vocabulary.longest_text + LAST_STEPS
        self.max_tokens = decoding.max_tokens or UNROLL * math.ceil(max(room, longest) / UNROLL)

        self.rules = rules_in_force(decoding.wording, vocabulary, config.data.columns)
        self.policy = Policy(vocabulary, config, (pretrained or root).words_new_relations, list(self.rules.columns))
        self._wording = OwnWording(self.rules, vocabulary, decoding.wording) if self.rules.columns else None
        sayable = [*self.policy.sayable, *self.rules.columns]
        self.patterns = self._pattern_writer(patterns, sayable)
        # An update's wordings are in no pattern, so the experts that it made still write word by word.
        self._updated = [node.path for node in hierarchy.router.nodes if node.claims] if hierarchy else []
        self.uses_networks = not self.patterns or decoding.free or bool(self._updated)
        self.reads_context = self.uses_networks and any(model.reads_context for model in self.roots)
        self.by_relation = fallback = None
        if self.uses_networks:
            if isinstance(root, NoNetwork):
                raise InputError("--free: this run has only patterns. Train without --preset patterns to get networks.")
            learnt = patterns if patterns and not vocabulary.table else Patterns()
            fallback = RelationWriter(learnt, vocabulary, decoding, self.rules, self._wording, sayable)
            find = self.find_faults if reviewer else None
            self._editor = Editor(vocabulary, decoding, self.rules, self._wording, find, fallback)
            self.by_relation = None if vocabulary.table else fallback
        self._familiarity = (
            Familiarity(patterns, vocabulary) if patterns and self.by_relation and decoding.guard else None
        )
        writer = self.patterns or self.by_relation
        self.entries = writer.entries if writer else []

        respell, router = root.preprocessor.respeller, hierarchy and hierarchy.router
        parts = self.featuriser, self.policy, router, reviewer, self._wording, self.patterns, fallback, respell
        self._tables = [table for part in (*parts, self._familiarity) if part for table in part.tables]
        signature = [tf.TensorSpec([None, None, 3], tf.string), _STRINGS, _REQUESTS, _OPTIONS]
        self._patterns_graph = traced(self._by_patterns, signature)
        self._network_graph = traced(self._by_network, signature)
        self.from_triples = self._with_parser(
            lambda lines: parse_requests(lines, config.data, self.policy.cells, respell)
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
        handles = [part.resource_handle for part in parts if hasattr(part, "resource_handle")]
        return handles + [variable.handle for variable in variables]

    def _pattern_writer(self, learnt: Patterns | None, sayable: list[str]) -> PatternWriter | None:
        """Return the writer of a table's patterns, if the run or its wording has any."""
        decoding = self.config.decoding
        if decoding.approved and decoding.free:
            raise InputError("--approved writes from patterns, and --free does not. Leave one of them out.")
        if not self.vocabulary.table:
            return None
        if learnt or isinstance(self.root, NoNetwork) or (decoding.wording and decoding.wording.patterns):
            return PatternWriter(learnt or Patterns(), self.vocabulary, self.config, self.rules, self._wording, sayable)
        if decoding.approved:
            raise InputError("--approved: this run has no patterns. `train` learns them from a table.")
        return None

    def _with_parser(self, parse: Parse) -> tf.types.experimental.PolymorphicFunction:
        """Return the whole function, for requests that `parse` reads."""
        answer: Answer = partial(self._attempt, parse)
        if limit := self.config.decoding.max_words:
            answer = partial(within_length, answer, limit)

        def infer(requests: tf.Tensor, seeds: tf.Tensor, contexts: tf.Tensor, options: Options) -> Tensors:
            count = tf.size(requests)
            # An empty batch gets one row to work on, since several ops have no answer for none.
            columns = [tf.concat([rows, [""]], 0)[: tf.maximum(count, 1)] for rows in (requests, seeds, contexts)]
            batch = Requests._make([*columns, tf.fill(tf.shape(columns[0]), ALL_FACTS)])
            outputs = with_alternatives(answer, batch, options)
            return {name: outputs[name][:count] for name in OF_EACH_INPUT | OF_EACH_TEXT}

        return traced(infer, [_STRINGS, _STRINGS, _STRINGS, _OPTIONS])

    def _attempt(self, parse: Parse, requests: Requests, options: Options) -> Tensors:
        """Return each request's outputs: those of its network where that writes and passes, and else of patterns."""
        by_patterns = partial(in_groups, partial(_parsed_for, self._patterns_graph, parse), PATTERN_LINES)
        if not self.uses_networks:
            return by_patterns(requests, options)
        outputs = in_groups(partial(_parsed_for, self._network_graph, parse), NETWORK_LINES, requests, options)
        if not self.patterns:
            return outputs
        may_change = ~is_one_of(outputs["expert"], self._updated) | self.config.decoding.approved
        rows = tf.where(may_change & (outputs["rejected"] | (not self.config.decoding.free)))[:, 0]
        return tf.cond(
            tf.size(rows) > 0,
            lambda: with_rows(outputs, rows, by_patterns(gather_rows(requests, rows), options)),
            lambda: outputs,
        )

    def _by_patterns(self, triples: tf.Tensor, error: tf.Tensor, requests: Requests, options: Options) -> Tensors:
        """Return the outputs of the patterns that each row's expert prefers, for `[batch, facts, 3]` strings."""
        write, node, room = cast(PatternWriter, self.patterns), self.route(triples, options), requests.room
        facts = write.marked(self._marked_facts(triples, options))
        if self.config.decoding.max_words:
            facts, room = with_room_for(facts, room, write.steps(facts))
        seeds = tf.cond(options.sample, lambda: requests.seeds + digests_of(triples), lambda: requests.seeds)
        outputs = write(facts, node, options.texts, seeds, options.sample)
        outputs["rejected"] = tf.zeros_like(outputs["truncated"])
        return _unless_failed(outputs, tf.gather(self.paths, node), error, room)

    def _by_network(self, triples: tf.Tensor, error: tf.Tensor, requests: Requests, options: Options) -> Tensors:
        """Return the outputs of each row's network, which plans, writes word by word, and is checked."""
        config, room = self.config.decoding, requests.room
        if self.policy.only and self.policy.cells is None:
            triples, error = with_only(triples, error, self.policy.only)
        facts = self._marked_facts(triples, options)
        if config.max_words:
            facts, room = with_room_for(facts, room, self.root.plan(facts, break_bias=config.break_bias)["step"])
        context, error = self._read_contexts(requests.contexts, error)
        node, facts = self._with_cascade(self.route(triples, options), facts, options)
        experts, pronouns = tf.gather(self.paths, node), pronouns_of(facts, self.featuriser.language)

        # From here there is a row for each plan, and `inputs` tells whose it is.
        inputs, plan, seeds = plan_inputs(self.root, facts, triples, requests.seeds, options.sample, config)
        in_order = merged(facts, {"step": plan["step"][: tf.size(node)]})
        if config.approved and self.by_relation:
            return _unless_failed(self._editor.without_network(in_order, options.texts), experts, error, room)
        search = options
        if self._editor.ranks:  # Inputs with no corrected fact must be searched as they were before the update.
            only_best = ~self._editor.is_ranked(facts, options.flat) & (options.texts == 1)
            facts = merged(facts, {"only_best": ints(only_best)[:, None] * tf.ones_like(facts["relation"])})
            search = options._replace(texts=options.beam)
        of_inputs = Planned(facts, cast(Plan, {}), context, experts, pronouns, requests.seeds), node
        planned, nodes = of_inputs if inputs is None else gather_rows(of_inputs, inputs)
        written = self._write(planned._replace(plan=plan, seed=seeds), nodes, search)
        written = written if inputs is None else best_of_plans(planned.facts, written, tf.size(node))
        return _unless_failed(
            self._editor(in_order, written, experts, options.texts, options.flat), experts, error, room
        )

    def _marked_facts(self, triples: tf.Tensor, options: Options) -> Facts:
        """Return the facts with the marks of the policy and of the user's wording, and with what no network may say."""
        facts = self.describe(triples, options)
        facts = self._wording.marked(facts) if self._wording else facts
        if self.by_relation and not self.pretrained:
            # A small network garbles some new relations in ways that its checker cannot see.
            is_new = (facts["is_new"] * facts["required"] > 0) & self._editor.mends
            facts = with_plain(facts, is_new | self._is_strange(facts))
        return self.by_relation.marked(facts) if self.by_relation else facts

    def _is_strange(self, facts: Facts) -> tf.Tensor:
        return self._familiarity.is_strange(facts) if self._familiarity else tf.zeros_like(facts["relation"], tf.bool)

    def _with_cascade(self, node: tf.Tensor, facts: Facts, options: Options) -> tuple[tf.Tensor, Facts]:
        """Return each input's node and facts, with any pretrained root taking the inputs that no expert knows."""
        if not self.pretrained:
            return node, facts
        is_far = (node == 0) & (self.hierarchy is not None and self.hierarchy.router.is_split)
        is_pretrained, facts = for_pretrained(facts, is_far | tf.reduce_any(self._is_strange(facts), 1) | options.flat)
        return tf.where(is_pretrained, len(self.paths) - 1, node), facts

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
        writers: list[Writer] = [partial(write_by_expert, self.root, self.hierarchy, options=how)]
        if pretrained := self.pretrained:
            writers.append(lambda routed, _: pretrained.write(routed, how))
        chosen = ints(node == len(self.paths) - 1) * bool(pretrained)
        # With nothing planned a model could only make something up, so patterns write the whole text.
        is_mute = (tf.reduce_max(planned.plan["step"], axis=1) == 0) & tf.reduce_any(planned.facts["owed"] > 0, axis=1)
        chosen, node = gather_rows((tf.where(is_mute, NO_WRITER, chosen), node), rows)
        written = write_in_turn(writers, chosen, segments, node, how)
        return join_segments(written, rows, tf.size(is_mute), options.strict)


def _parsed_for(stages: Callable[..., Tensors], parse: Parse, requests: Requests, options: Options) -> Tensors:
    return stages(*parse(requests.lines), requests, options)


def _unless_failed(finished: Tensors, experts: tf.Tensor, error: tf.Tensor, room: tf.Tensor) -> Tensors:
    """Return the finished texts with each row's expert and error. A row that has an error gets blank ones."""
    outputs = {name: tf.where((error == "")[:, None], cells, tf.zeros_like(cells)) for name, cells in finished.items()}
    outputs["review"] = tf.where((error == NOTHING_TO_SAY)[:, None], f"{EMPTY} |  | ", outputs["review"])
    of_first = {name: outputs[name][:, 0] for name in ("words", "rejected")}
    return outputs | of_first | {"expert": tf.where(error == "", experts, ""), "error": error, "facts": room}
