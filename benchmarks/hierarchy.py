"""Do experts beat their root, a root that is trained as long, and experts on random clusters?

Usage: python benchmarks/hierarchy.py --webnlg DIR [--e2e DIR --biographies CSV] --out DIR [--seeds 0 1 2]

With all three corpora it trains on a mix of them. One half of dev stops the training and chooses the blends; the other
gives the figures. Intervals are from a paired bootstrap over its inputs, of the mean over the seeds. Finished runs in
--out are not trained again.
"""

import dataclasses
import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
from commands import parser_for
from corpora import first_sentences, official_splits, shuffled, table_splits
from results import report

import keras_dcnlg as dcnlg
from keras_dcnlg.data.splitting import hold_out
from keras_dcnlg.evaluation.metrics import Measure, get_recipe, measure
from keras_dcnlg.runs import is_finished
from keras_dcnlg.startup import load_tensorflow

MIXED_PAIRS = {"train": 6000, "dev": 1500}  # Of each corpus.
RESAMPLES = 1000
BASELINE = "A root that trains as long"


def mix(corpora: list[dict[str, list[dcnlg.Example]]], split: str) -> list[dcnlg.Example]:
    """Whole inputs, as plain triples."""
    examples = []
    for corpus in corpora:
        own = shuffled(corpus[split])
        totals = accumulate(len(one.references) for one in own)
        examples += [one for one, total in zip(own, totals, strict=True) if total <= MIXED_PAIRS[split]]
    return [dataclasses.replace(one, columns=None) for one in examples]


def randomly_clustered(builder: "dcnlg.HierarchyBuilder") -> "dcnlg.HierarchyBuilder":
    """The builder with a hash of each input in place of its vector."""
    import tensorflow as tf

    from keras_dcnlg.routing import InputVectors
    from keras_dcnlg.tensors.ops import uniforms_from

    class Hashes(InputVectors):
        def __call__(self, parts: tf.Tensor) -> tf.Tensor:
            return uniforms_from(tf.strings.reduce_join(parts, axis=[1, 2]), tf.range(2 * self.vectors.shape[1]))

    def learn_hashes(inputs: Sequence, learn: Callable = builder.learn_vectors) -> Hashes:
        learnt = learn(inputs)
        return Hashes(learnt.tokens, learnt.vectors)

    builder.learn_vectors = learn_hashes
    return builder


def systems(
    train: list[dcnlg.Example], choosing: list[dcnlg.Example], seed: int, out: Path
) -> dict[str, "dcnlg.Ensemble"]:
    def root_run(name: str, **training: int) -> dcnlg.Ensemble:
        if is_finished(out / name):
            return dcnlg.load(out / name)
        settings = {"seed": seed, "training": training | {"logged_inputs": 0}, "checker": {"enabled": False}}
        config = dcnlg.Config().updated(settings | {"hierarchy": {"branches": []}})
        return dcnlg.train(train, choosing, out=out / name, config=config, resume=True)

    first, folder = root_run(f"root-{seed}"), out / f"k-means-{seed}"
    if not is_finished(folder):
        dcnlg.HierarchyBuilder(seed=seed).fit(first.root, train, choosing).save(folder)
    experts = dcnlg.load(folder)
    # Never saved: a loaded run would route by its vectors, and not by the hashes.
    random = randomly_clustered(dcnlg.HierarchyBuilder(seed=seed)).fit(first.root, train, choosing)
    passes = sum(report.get("pairs_seen", 0) for report in experts.metrics.values())
    passes /= sum(len(one.references) for one in train)
    longer = root_run(f"longer-{seed}", epochs=first.metrics["root"]["epochs"] + math.ceil(passes))
    return {  # None has a checker or patterns, so that only their networks differ.
        "The root": dcnlg.Ensemble(first.root, metrics=first.metrics),
        BASELINE: dcnlg.Ensemble(longer.root, metrics=longer.metrics),
        "Experts on random clusters": random,
        "K-Means++ experts": experts,
    }


def resampled(measures: list[Measure], name: str) -> np.ndarray:
    """The seeds' mean on the data, then on each resample. Every call draws the same rows."""
    count, rng = len(measures[0].statistics), np.random.default_rng(0)
    draws = [np.arange(count), *rng.integers(count, size=(RESAMPLES, count))]
    return np.array([np.mean([one.over(rows)[name] for one in measures]) for rows in draws])


def with_interval(scores: np.ndarray) -> str:
    return "{:+.2f} ({:+.2f} to {:+.2f})".format(scores[0], *np.quantile(scores[1:], [0.025, 0.975]))


def main() -> None:
    parser = parser_for(__doc__, "--webnlg", "--out")
    for flag in ("--e2e", "--biographies"):
        parser.add_argument(flag, type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    options = parser.parse_args()
    if bool(options.e2e) != bool(options.biographies):
        parser.error("the mix needs both --e2e and --biographies")
    splits, recipe = official_splits("webnlg2017", options.webnlg), get_recipe("webnlg2017")
    if options.e2e:
        biographies = table_splits(first_sentences(dcnlg.read(options.biographies, text="article")))
        corpora = [splits, official_splits("e2e", options.e2e), biographies]
        splits = {split: mix(corpora, split) for split in MIXED_PAIRS}
    choosing, scoring = hold_out(splits["dev"], 0.5, 0)

    load_tensorflow()
    from keras_dcnlg.training.losses import input_losses

    losses, bleus, facts = {}, {}, {}
    for seed in options.seeds:
        for name, ensemble in systems(splits["train"], choosing, seed, options.out).items():
            texts = [result.text for result in ensemble.generate(scoring)]
            bleus.setdefault(name, []).append(measure("bleu", scoring, texts, recipe))
            loss = Measure(input_losses(ensemble, scoring), lambda totals: {"loss": totals[0] / totals[1]})
            losses.setdefault(name, []).append(loss)
            tuned, share = ensemble.tuned_leaves
            fact = f"{tuned} of {len(ensemble.leaves)}, {share:.0%}" if ensemble.hierarchy else None
            facts.setdefault(name, []).append(fact or str(ensemble.metrics["root"]["epochs"]))
    losses = {name: resampled(measures, "loss") for name, measures in losses.items()}
    bleus = {name: resampled(measures, "bleu") for name, measures in bleus.items()}
    for name in losses:
        row = {"System": name, "Dev loss": f"{losses[name][0]:.4f}"}
        row["Change, %"] = None if name == BASELINE else with_interval(100 * (losses[name] / losses[BASELINE] - 1))
        row |= {
            "BLEU": bleus[name][0],
            "Change": None if name == BASELINE else with_interval(bleus[name] - bleus[BASELINE]),
        }
        report(
            "experts-mix" if options.e2e else "experts",
            row | {"Epochs, or tuned leaves and their share": "; ".join(facts[name])},
        )


if __name__ == "__main__":
    main()
