"""Whether a model is fit to ship, as judged on inputs that it was not trained on."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from keras_dcnlg.analysis.inspection.inspecting import ENOUGH_EXPLAINED
from keras_dcnlg.checking.reasons import Doubt

FIT = 0.8  # The share of the texts that must pass.
RELIABLE = 0.6  # The share of the seeded faults that the checker must find, less that of true texts that it doubts.
SHOWN_REASONS = 3


class Reason(BaseModel):
    """One reason, the number of `texts` that have it, and the shortest of them as an `example`, with its `doubt`."""

    reason: str
    texts: int
    example: str
    doubt: str


class Verdict(BaseModel):
    """What the checker says of the texts for the dev inputs. `str` gives it in words.

    Attributes:
        texts: How many were written.
        passed: How many have an empty review.
        reasons: The commonest.
        faults_found: The share of the faults, seeded into the dev references, that the checker found.
        false_alarms: The share of the untouched references that it doubted.
        by_patterns: Whether the texts are from patterns. Those are judged by their references, and not by the checker.
        plain: How many have a plain sentence for want of a pattern, or any pattern in place of a network's words.
        explained: The share of the training texts' words that their data explains.
    """

    texts: int
    passed: int
    reasons: list[Reason]
    faults_found: float = 0.0
    false_alarms: float = 0.0
    by_patterns: bool = False
    plain: int = 0
    explained: float = 1.0

    @property
    def warning(self) -> str | None:
        """Why the model is not fit to ship, and what to do; or `None` if it is."""
        if not self.texts:
            cause = "there were no dev inputs to judge it on"
        elif self.passed < FIT * self.texts:
            cause = f"fewer than {FIT:.0%} of its texts pass the check"
        elif 2 * self.plain > self.texts and self.by_patterns:
            cause = "its training texts have no sound sentence for some facts, so most texts list those plainly"
        elif 2 * self.plain > self.texts:
            cause = "most of its networks' texts have a fault, so patterns write them instead"
        elif self.explained < ENOUGH_EXPLAINED and not self.by_patterns:
            cause = f"its data explains only {self.explained:.0%} of the training texts' words, so its networks make "
            cause += "things up, which no review can see"
        elif self.faults_found - self.false_alarms < RELIABLE and not self.by_patterns:
            cause = "its checker cannot tell true texts from false ones well enough, so an empty review proves little"
        else:
            return None
        return (
            f"this model is not fit to ship: {cause}. Train on more examples, whose texts say what their data does; "
            "`dcnlg inspect` and `dcnlg check` show where they do not."
        )

    def __str__(self) -> str:
        lines = [
            f"{self.passed:,} of {self.texts:,} dev texts ({self.passed / max(self.texts, 1):.0%}) pass the check."
        ]
        for common in self.reasons:
            lines += [
                f"  {common.reason}, in {common.texts:,}: {' '.join(common.example.split())}",
                f"    ({common.doubt})",
            ]
        if self.by_patterns:
            lines.append(f"They were compared with their references. {self.plain:,} have a plain sentence.")
        else:
            lines.append(
                f"{self.plain:,} needed a sentence from a pattern.\n"
                f"The checker finds {self.faults_found:.0%} of the faults that were seeded into dev references, "
                f"and doubts {self.false_alarms:.0%} of the untouched ones."
            )
        return "\n".join((lines if self.texts else []) + ([f"warning: {self.warning}"] if self.warning else []))


def commonest_reasons(texts: Sequence[str], reviews: Sequence[Sequence[Doubt]]) -> list[Reason]:
    """Return the reasons that most of the texts' reviews have."""
    counts = Counter(reason for review in reviews for reason in dict.fromkeys(doubt.reason for doubt in review))
    doubts = sorted((len(text), text, doubt) for text, review in zip(texts, reviews, strict=True) for doubt in review)
    shortest = {doubt.reason: (text, " ".join(str(doubt).split())) for _, text, doubt in reversed(doubts)}
    return [
        Reason(reason=reason, texts=count, example=shortest[reason][0], doubt=shortest[reason][1])
        for reason, count in counts.most_common(SHOWN_REASONS)
    ]
