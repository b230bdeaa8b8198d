"""Take the user's own wordings back out of a text, so that the checker, which never learnt them, can read it."""

from collections.abc import Sequence

import regex

from keras_dcnlg.config.wording import FIELD, ColumnWording, Wording
from keras_dcnlg.data import Triple
from keras_dcnlg.lexicon.vocabulary import Vocabulary
from keras_dcnlg.lexicon.wording_file import has_unit, set_format, usual_mention
from keras_dcnlg.rules.cells import NEW_COLUMN


def in_learnt_words(
    triples: Sequence[Triple], text: str, rules: Wording, vocabulary: Vocabulary
) -> tuple[list[Triple], str]:
    """Return the facts that the text has no set sentence for, and the rest of the text with learnt words for values."""
    left, columns = [], vocabulary.table.columns if vocabulary.table else {}
    names = {one.relation: one.relation for one in triples} | (
        vocabulary.table.columns_in(triples) if vocabulary.table else {}
    )
    for triple in triples:
        own, value = rules.columns.get(name := names[triple.relation], ColumnWording()), triple.object.lower()
        format = set_format(own, name, columns, vocabulary)
        formatted = format and columns.get(name, NEW_COLUMN).write(triple.object, format, vocabulary.language)
        learnt = usual_mention(vocabulary, triple.relation, triple.object)
        wordings = [*own.values.get(value, ()), *filter(None, [formatted])]
        if sentence := own.sentences.get(value, own.sentence):
            fields = {"subject": [triple.subject, vocabulary.forms.get(triple.subject, triple.subject)]}
            fields["value"] = [*wordings, triple.object, vocabulary.forms.get(triple.object, triple.object)]
            parts = [_any_of(fields[one] if at % 2 else [one]) for at, one in enumerate(FIELD.split(sentence))]
            text, count = regex.subn("".join(parts) + r"\s*", "", text, count=1)
            if count:
                continue
        if wordings:
            unit = f" {vocabulary.units.get(triple.relation, '')}".rstrip() * has_unit(own, format)
            text = regex.sub(rf"(?<!\w){_any_of(wordings)}(?!\w)", (learnt + unit).replace("\\", r"\\"), text)
        left.append(triple)
    return left, text.strip()


def _any_of(texts: Sequence[str]) -> str:
    spellings = {spelt for text in texts for spelt in (text, text.replace("_", " "))}
    return f"(?i:{'|'.join(map(regex.escape, sorted(spellings, key=len, reverse=True)))})"
