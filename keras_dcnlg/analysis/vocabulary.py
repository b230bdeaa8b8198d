"""Everything that is learnt about words before any network trains."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from pydantic import BaseModel

from keras_dcnlg.analysis.alignment.tokens import Token
from keras_dcnlg.errors import InputError
from keras_dcnlg.language.base import UNDETERMINED, Language, get_language
from keras_dcnlg.values.cells import Case, Table
from keras_dcnlg.values.number_formats import NumberStyle

# Every table of ids starts with padding and "unknown". The table of words adds a text's edge and "a value".
PAD, UNKNOWN, BOS_EOS, VALUE = range(4)
FIRST_ENTRY = UNKNOWN + 1
FIRST_WORD = VALUE + 1
NEVER, SOMETIMES, USUALLY = range(3)  # How often texts say a relation.
BY_SUBJECT, BY_CELL_WORD = "\t", "\n"  # In `Vocabulary.licences`, what stands before a key that is no relation.


class Amendment(BaseModel):
    """What one expert has gained from its corrections. The fields add to those of `Vocabulary`."""

    licences: dict[str, list[str]]
    companions: dict[str, list[int]]
    longest_plan: int


class Correction(BaseModel):
    """The wording that an update taught an expert for one fact."""

    phrase: str = ""  # Words that a text with the fact must have, if the corrections share any.
    edits: list[tuple[str, str]] = []  # Old and new words, by which earlier references are brought up to date.


class Vocabulary(BaseModel):
    """The tables that all nodes of a hierarchy share. A "fact" here is a key from `values.keys.fact_key`.

    The fields are saved by name, so a change to them needs a step in `runs/migration.py`.
    """

    # What has an id. Each list runs from the commonest entry to the rarest.
    words: list[str]  # What the decoder can write, in its usual case.
    relations: list[str]
    values: list[str] = []  # Subjects and objects with an embedding of their own.
    value_words: list[str] = []  # The last two words of values.
    record_words: list[str] = []  # Words anywhere in values.

    # Which words search may write.
    companions: dict[str, list[int]]  # By relation, the places in `words` of those that its texts use most.
    guarded: list[str]  # Words that the input must license.
    licences: dict[str, list[str]]  # The guarded words that each relation, subject or word of a long cell allows.

    # How values are written.
    forms: dict[str, str]  # By value, its usual spelling.
    phrases: dict[str, list[str]]  # By fact, its paraphrases and other spellings, the commonest first.
    cues: dict[str, dict[str, float]]  # By relation, how often each word stands just before or after its value.
    date_style: str  # One of the language's `date_styles`.
    drop_point_zero: bool  # Whether 2900.0 is written as 2900.
    number_styles: dict[str, NumberStyle] = {}  # By relation.
    singulars: dict[str, str] = {}  # What a word becomes after the value 1.
    units: dict[str, str] = {}  # By relation, the word after its numbers.
    reworded: list[str]  # Relations whose values the texts often do not write as they are given.

    # Which relations are said, and how.
    said: dict[str, int]  # By relation: NEVER, SOMETIMES or USUALLY.
    new_relations_said: bool  # Whether a relation that training never showed must be said.
    words_new_relations: bool  # Whether the texts can teach a model to say such a relation in its own words.
    general_frames: list[str] = []  # The frames in which it may then be said; see `analysis/frames.py`.
    flag_sentences: dict[str, tuple[str, str]] = {}  # By relation, the plain sentences for a yes and a no.

    # What the training texts and inputs are like.
    language_tag: str = UNDETERMINED
    has_language_rules: bool = False  # Kept so that a class added for the language later does not change this run.
    capitalise: bool  # Whether sentences start with a capital.
    is_html: bool = False
    digresses: bool  # Whether the texts say so much beyond their inputs that only sentences with a value are learnt.
    mean_length: float  # In tokens.
    longest_text: int = 0  # In tokens.
    longest_plan: int  # The most facts that a model has learnt to say in one pass.
    has_unlinked_facts: bool = True  # Whether inputs often have facts that no chain of shared values links.

    # For tables only.
    table: Table | None = None
    planner_reads_categories: bool = False  # Whether the planner has an embedding for each of `values`.
    cases: dict[str, Case] = {}  # By relation, the letter case in which its values are written.
    left_out: list[str] = []  # The facts that texts never say, though they say their columns.
    uncopied: list[str] = []  # The facts that texts say only in learnt wordings.
    uncopied_columns: list[str] = []  # The relations all of whose facts are uncopied.

    # What updates have added.
    added_words: int = 0  # How many entries at the end of `words`.
    added_relations: int = 0  # How many entries at the end of `relations`.
    amendments: dict[str, Amendment] = {}  # By the expert's path.
    corrections: dict[str, Correction] = {}  # By relation, or by a relation, a line feed and a value.

    @property
    def language(self) -> Language:
        """The rules that the texts were learnt with. Raises `InputError` if their class has not been imported."""
        language = get_language(self.language_tag) if self.has_language_rules else Language(self.language_tag)
        if self.has_language_rules and not language.code:
            raise InputError(
                f"the model has rules of its own for the language '{language.tag}'. Import their class first."
            )
        return language

    def longest_plan_of(self, path: str) -> int:
        """Return the most facts that the node at `path` has learnt to say in one pass."""
        return max(self.longest_plan, self.amendments[path].longest_plan if path in self.amendments else 0)

    @property
    def unsaid(self) -> set[str]:
        """The relations that the texts never say."""
        return {relation for relation, often in self.said.items() if often == NEVER}

    @property
    def hidden(self) -> set[str]:
        """The relations whose values no text shows, even in part. No export or log may hold those values."""
        columns = self.table.columns if self.table else {}
        lending = {name for name, column in columns.items() if column.lends_words}
        return self.unsaid - lending - (self.table.conditions.keys() if self.table else set())

    @property
    def shared_words(self) -> list[str]:
        """The words that no update added. What holds for every expert may depend on no others."""
        return self.words[: len(self.words) - self.added_words]


def frequent(items: Iterable[str], min_count: int, limit: int | None) -> list[str]:
    """Return up to `limit` items that occur at least `min_count` times, the commonest first."""
    return [item for item, count in Counter(items).most_common(limit) if count >= min_count]


def frequent_words(texts: Sequence[Sequence[Token]], min_count: int, limit: int | None) -> list[str]:
    """Return the texts' words, the commonest first.

    Words that differ only in case count as one, which is spelt as it is inside a sentence.
    """
    tokens = [token for text in texts for token in text if token.slot is None]
    openers = {token.text for token in tokens if token.opens_sentence and token.text.istitle()}
    inside: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for before, token in (pair for text in texts for pair in pairwise([Token(""), *text])):
        may_open = token.opens_sentence or before.text.endswith(".")  # In "90 W. It", "W." is no initial.
        if token.slot is None and not (may_open and token.text in openers):
            inside[token.text.lower()][token.text] += 1
    words = frequent((token.text.lower() for token in tokens), min_count, limit)
    return [inside[word].most_common(1)[0][0] if word in inside else word for word in words]
