"""What tests share that needs no TensorFlow."""

from hypothesis import strategies as st

from keras_dcnlg.analysis.alignment.plans import Aligner
from keras_dcnlg.data.requests import to_json
from keras_dcnlg.language.base import get_language

ENGLISH = get_language("en")
MARKUP = "<img src=x onerror=alert(1)>"
AWKWARD = st.sampled_from(["|", "\\", "\n", "\\n", "\\|", " ", "n", "b", '"', "_"])
PARTS = (
    st.lists(AWKWARD | st.characters(codec="utf-8"), min_size=1, max_size=8).map("".join).map(str.strip).filter(bool)
)
TRIPLES = st.lists(st.tuples(PARTS, PARTS, PARTS), min_size=1, max_size=4, unique=True)


def write_jsonl(path, examples):
    path.write_text("".join(f"{to_json(example)}\n" for example in examples), encoding="utf-8")
    return path


def texts(results):
    return [result.text for result in results]


def align(triples, text, is_table=False):
    """Align an English text."""
    return Aligner(ENGLISH, is_table)(triples, text)
