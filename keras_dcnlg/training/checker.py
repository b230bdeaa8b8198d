"""Train a checker on the references and on spoilt copies of them, and give the verdict on a model."""

import random
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, pairwise, takewhile

import keras
import numpy as np
import regex

from keras_dcnlg.analysis.alignment.mentions import Alignment
from keras_dcnlg.analysis.amending import corrected_text
from keras_dcnlg.analysis.inspection import inspect
from keras_dcnlg.analysis.learning import as_learnt
from keras_dcnlg.analysis.relations import FEW_PAIRS
from keras_dcnlg.analysis.vocabulary import frequent
from keras_dcnlg.callbacks import ShowProgress
from keras_dcnlg.checking import Checker, Reviewer, Verdict
from keras_dcnlg.checking.batches import as_dataset, draw_samples, make_batches
from keras_dcnlg.checking.faults import with_fault
from keras_dcnlg.checking.findings import WORD_POWER
from keras_dcnlg.checking.reading import WORD_OR_SIGN
from keras_dcnlg.checking.reasons import NO_LABEL, SAID, UNLIKE, Doubt
from keras_dcnlg.checking.samples import Pool, Sample, true_sample
from keras_dcnlg.checking.verdict import commonest_reasons
from keras_dcnlg.config import Config
from keras_dcnlg.data import Example
from keras_dcnlg.data.shards import evenly_spaced, representative
from keras_dcnlg.data.splitting import training_split
from keras_dcnlg.display import Progress
from keras_dcnlg.ensemble import Ensemble
from keras_dcnlg.patterns.contradictions import contradicted_words
from keras_dcnlg.preprocessing import Preprocessor
from keras_dcnlg.routing import ROOT
from keras_dcnlg.training import defaults
from keras_dcnlg.training.fitting import adam, muon, warm_cosine
from keras_dcnlg.values.keys import fact_key

BATCH_SIZE = 32
LEARNING_RATE, UPDATE_LEARNING_RATE = 1e-2, 3e-3
WORDS_WEIGHT = 4.0  # Few of a text's words are at fault, so their mean loss is small.
JUDGED_INPUTS = 400
UPDATE_TEXTS = 1600


def add_checker(
    ensemble: Ensemble, examples: Sequence[Example], dev: Sequence[Example] | None = None, *, verbose: bool = True
) -> Ensemble:
    """Return the ensemble with a new checker and its `verdict`. `train` ends with this.

    Args:
        ensemble: Its `checker` settings are used. It is left as it is.
        examples: The training examples.
        dev: The examples to give the verdict on, which the model should not have been trained on. By default, some
            of `examples` are held out.
        verbose: Whether to show progress.
    """
    examples, dev = training_split(examples, dev, ensemble.config)
    checker = train_checker(ensemble.root.preprocessor, examples, ensemble.config, verbose)
    return with_verdict(ensemble, checker, dev, inspect(examples, ensemble.config).explained)


def train_checker(prep: Preprocessor, examples: Sequence[Example], config: Config, verbose: bool) -> Checker:
    """Return a checker that has been trained on the examples."""
    with checker_in_training(prep, examples, config, verbose) as finished:
        return finished()


@contextmanager
def checker_in_training(
    prep: Preprocessor, examples: Sequence[Example], config: Config, verbose: bool
) -> Iterator[Callable[[], Checker]]:
    """Train a checker in a thread, and yield a function that waits for it. Leaving the context stops the training."""
    # The weights are drawn here, as the global random state is no thread's own.
    keras.utils.set_random_seed(config.seed)
    rng, copies = random.Random(config.seed), prep.copies_for(examples)
    pool = Pool(_samples(prep, representative(examples, prep.config.shard_size), copies), prep.vocabulary)
    lists = _lists(pool.samples, prep.vocabulary.hidden, min(prep.config.min_count, 1 + len(pool.samples) // FEW_PAIRS))
    words = list(dict.fromkeys([*lists["words"], *prep.language.negations]))
    checker = Checker(words, lists["relations"], lists["categories"], lists["pairs"], config.checker.units)
    progress, given_up = Progress("Training the checker", 1, show=False), threading.Event()

    def train() -> None:
        count = config.checker.texts or defaults.checker_texts(pool.samples)
        samples = list(takewhile(lambda _: not given_up.is_set(), draw_samples(pool, count, prep.featuriser, rng)))
        stop = keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda batch, logs: setattr(checker, "stop_training", given_up.is_set())
        )
        if not given_up.is_set():
            _fit(checker, samples, prep, rng, True, [ShowProgress(progress, 1), stop])

    def finished() -> Checker:
        progress.show = verbose
        with progress:
            training.result()
        return checker

    with ThreadPoolExecutor(1) as thread:
        training = thread.submit(train)
        try:
            yield finished
        finally:
            given_up.set()


def with_verdict(ensemble: Ensemble, checker: Checker | None, dev: Sequence[Example], explained: float) -> Ensemble:
    """Return the ensemble with any trained checker, and with its verdict on `dev`. `explained` is as in `Verdict`."""
    config = ensemble.config.updated({"checker": {"enabled": bool(checker)}})
    checked = ensemble.replace(config=config, reviewer=checker and Reviewer([checker]))
    verdict = _verdict(checked, checker, evenly_spaced(dev, JUDGED_INPUTS), random.Random(config.seed))
    verdict.explained = explained
    checked.metrics[ROOT] = checked.metrics.get(ROOT, {}) | {"verdict": verdict.model_dump()}
    return checked


def updated_checker(
    checker: Checker, prep: Preprocessor, corrections: Sequence[Example], earlier: Sequence[Example], seed: int
) -> Checker:
    """Return a copy of the checker that has also learnt the corrections. Earlier examples keep up what it knew."""
    rng = random.Random(seed)
    new = _samples(prep, corrections, prep.copies_for(earlier) if earlier else 0.0)
    old = _samples(prep, evenly_spaced(earlier, UPDATE_TEXTS // 4), 0.0)
    # A third of the texts come from the corrections, however few they are.
    pool = Pool(old + new * max(1, len(old) // (2 * len(new))), prep.vocabulary)
    grown = checker.grown(**_lists(new, prep.vocabulary.hidden, 1))
    _fit(grown, list(draw_samples(pool, UPDATE_TEXTS, prep.featuriser, rng)), prep, rng, False)
    return grown


def _samples(prep: Preprocessor, examples: Sequence[Example], copies: float) -> list[Sample]:
    if not (alignments := [alignment for group in prep.align(examples) for alignment in group]):
        return []
    texts = [as_learnt(alignment, prep.vocabulary) for alignment in alignments]
    pairs = [*zip(alignments, texts, strict=True), *(pair[1:] for pair in prep.copies_of(alignments, texts, copies))]
    return [true_sample(alignment, text, prep.vocabulary) for alignment, text in pairs]


def _lists(samples: Sequence[Sample], hidden: set[str], min_count: int) -> dict[str, list[str]]:
    """Return the lists that a `Checker` takes. They have no value of the `hidden` relations."""
    texts = []
    for sample in samples:
        closed = {"", *(fact.slot for fact in sample.facts if fact.is_closed)}
        split = (
            regex.findall(WORD_OR_SIGN, word.text.lower()) if word.slot in closed else [""] for word in sample.words
        )
        texts.append(list(chain.from_iterable(split)))
    facts = [fact for sample in samples for fact in sample.facts]
    categories = [fact for fact in facts if fact.is_closed and fact.relation not in hidden]
    return {
        "words": frequent(filter(None, chain.from_iterable(texts)), min_count, None),
        "pairs": frequent((" ".join(pair) for text in texts for pair in pairwise(text)), min_count, None),
        "relations": frequent((fact.relation for fact in facts), 1, None),
        "categories": frequent((fact_key(fact.slot, *fact[1:3]) for fact in categories), 1, None),
    }


def _fit(
    checker: Checker,
    samples: Sequence[Sample],
    prep: Preprocessor,
    rng: random.Random,
    is_new: bool,
    callbacks: Sequence[keras.callbacks.Callback] = (),
) -> None:
    """Train for one pass over the samples."""
    batches = make_batches(samples, checker, prep.featuriser, BATCH_SIZE)
    rng.shuffle(batches)
    rate = warm_cosine(LEARNING_RATE if is_new else UPDATE_LEARNING_RATE, len(batches), len(batches) // 20)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=NO_LABEL)
    checker.compile(
        muon(rate) if is_new else adam(rate),
        loss={"facts": loss, "words": loss},
        loss_weights={"facts": 1.0, "words": WORDS_WEIGHT},
    )
    checker.fit(as_dataset(batches), shuffle=False, verbose=0, callbacks=list(callbacks))


def _verdict(ensemble: Ensemble, checker: Checker | None, dev: Sequence[Example], rng: random.Random) -> Verdict:
    prep, results = ensemble.root.preprocessor, ensemble.generate(dev)
    reviews, by_patterns = (
        [result.faults for result in results],
        bool(prep.table) and any(result.patterns for result in results),
    )
    if by_patterns := by_patterns and not ensemble.config.decoding.free:
        reviews = [
            result.review + _against_references(result.text, references, prep)
            for result, references in zip(results, prep.align(dev), strict=True)
        ]
    verdict = Verdict(
        texts=len(results),
        passed=sum(not review for review in reviews),
        reasons=commonest_reasons([result.text for result in results], reviews),
        by_patterns=by_patterns,
        plain=sum(result.fallback or (bool(result.patterns) and not by_patterns) for result in results),
    )
    if checker:
        pool = Pool((sample.without_unsaid_facts() for sample in _samples(prep, dev, 0.0)), prep.vocabulary)
        spoilt = list(filter(None, (with_fault(sample, pool, rng) for sample in pool.samples)))
        verdict.faults_found = _share_doubted(checker, spoilt, prep, ensemble.config.decoding.max_doubt)
        verdict.false_alarms = _share_doubted(checker, pool.samples, prep, ensemble.config.decoding.max_doubt)
    return verdict


def _against_references(text: str, references: Sequence[Alignment], prep: Preprocessor) -> tuple[Doubt, ...]:
    if not references:
        return ()
    ours, *theirs = (
        corrected_text(alignment, prep.vocabulary)
        for alignment in (prep.aligner(references[0].triples, text), *references)
    )
    return (Doubt(UNLIKE, "", words),) if (words := contradicted_words(ours, theirs)) else ()


def _share_doubted(checker: Checker, samples: Sequence[Sample], prep: Preprocessor, max_doubt: float) -> float:
    doubted = 0
    for batch in make_batches(samples, checker, prep.featuriser, 4 * BATCH_SIZE):
        logits = checker({name: ids.astype("int32") for name, ids in batch.items()})
        facts, words = (keras.ops.softmax(logits[name]).numpy() for name in ("facts", "words"))
        of_facts = (1 - facts[..., SAID]) * (batch["facts"] != NO_LABEL)
        of_words = words[..., 1:].max(axis=-1) ** (1 / WORD_POWER) * (batch["words"] != NO_LABEL)
        doubted += int(np.sum(np.maximum(of_facts.max(axis=1), of_words.max(axis=1)) > max_doubt))
    return doubted / max(len(samples), 1)
