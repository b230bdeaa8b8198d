"""The model card that goes with an export."""

import json
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

from keras_dcnlg import __version__
from keras_dcnlg.checking import Verdict
from keras_dcnlg.inference.familiarity import PRETRAINED
from keras_dcnlg.inference.inference import Inference
from keras_dcnlg.routing import ROOT

FILE = "model_card.md"
LISTED_RELATIONS = 100  # The commonest ones.
_NO_NETWORK = "Its texts are chosen from learnt sentence patterns, so it holds no network."


def model_card(
    inference: Inference,
    signatures: Iterable[str],
    metrics: Mapping[str, Mapping[str, Any]],
    scores: Mapping[str, Mapping[str, Any]],
) -> str:
    """Return the model card as Markdown, with each of the `scores` under its title.

    Whatever came from the user's data stands in a code block.
    """
    from keras_dcnlg.evaluation import Scores  # Slow to import, and not needed to generate.

    root, hierarchy, data = inference.root, inference.hierarchy, inference.config.data
    report, relations = metrics.get(ROOT, {}), inference.vocabulary.relations
    size = f"{report['inputs']:,} inputs" if "inputs" in report else "an unrecorded number of inputs"
    corrections = sum(node.get("corrections", 0) for node in metrics.values())
    corrected = f", and updated with {corrections:,} corrections" if corrections else ""
    has_store = any(model.store for model in inference.roots)
    keeps = "It holds training examples, to look them up" if has_store else "It holds no examples"
    measured = [f"The root's dev loss is {report['dev_loss']:.3f} nats a token."] if report.get("dev_loss") else []
    for title, figures in scores.items():
        measured += [title, _block(Scores(figures).as_text())]
    measured += [] if scores else ["No texts were scored; `dcnlg export --score DATA` does that."]
    network = f"The root is a {root.architecture} of {root.parameter_count:,} parameters."
    libraries = ", ".join(f"{name} {version(name)}" for name in ("tensorflow", "tensorflow-text", "keras"))
    sections = [
        "# Model card",
        f"Structured data in, text out. {network if inference.uses_networks else _NO_NETWORK} "
        f"Nodes in the tree: {len(hierarchy.paths) if hierarchy else 1:,}. Signatures: {', '.join(signatures)}.",
        *_of_pretrained(inference, metrics.get(PRETRAINED)),
        "## Data",
        f"Trained on {size}{corrected}. {keeps}; its vocabulary has words, names and phrases "
        f"of the training data. It knows {len(relations):,} relations, the commonest first:",
        _block(json.dumps(relations[:LISTED_RELATIONS], ensure_ascii=False)),
        "## Scores",
        *measured,
        "## Verdict",
        _block(str(Verdict.model_validate(report["verdict"])))
        if "verdict" in report
        else "It has no checker, so `review` tells only of values that are missing.",
        "## Limits",
        f"- An input may have {data.max_triples:,} triples and {data.max_request_bytes:,} bytes, and a text "
        f"{inference.max_tokens:,} tokens.\n"
        "- A text may leave a fact out or say it wrongly: read `review`, or use `strict`. A checker also errs.\n"
        "- Relations that training never showed are often worded clumsily or wrongly.\n"
        "- It writes as its training texts do, in their language and with their biases.",
        "## Versions",
        f"keras-dcnlg {__version__}, {libraries}.",
        "## Settings",
        _block(inference.config.model_dump_json(indent=2, exclude_defaults=True)),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _of_pretrained(inference: Inference, report: Mapping[str, Any] | None) -> list[str]:
    if not report:
        return []
    role = "This export leaves it out."
    if inference.pretrained:
        role = f"Its {inference.pretrained.parameter_count:,} parameters write what the small models cannot."
    return [
        "## Pretrained root",
        _block(" at ".join(filter(None, (report["name"], report.get("revision"))))),
        f"It was tuned on {report['inputs']:,} inputs, and wrote {report['taught']:,} of the texts that the small "
        f"models learnt from. {role} Its own licence applies. The verdict is on the small models alone.",
    ]


def _block(text: str) -> str:
    """Indent text as a code block, since no text can close such a block."""
    return "\n".join(f"    {line}" for line in text.splitlines())
