"""Rows of a table, sent as `column | value` lines, to triples: in the graph, what the table reader does in Python."""

import tensorflow as tf

from keras_dcnlg.config import Columns, DataConfig
from keras_dcnlg.rules.cells import NO_SUBJECT
from keras_dcnlg.rules.columns import column_key
from keras_dcnlg.rules.columns_tf import column_keys, new_relation_names
from keras_dcnlg.tensors.ops import string_table
from keras_dcnlg.text.cells import CellFilter
from keras_dcnlg.text.lines import Lines, split_lines
from keras_dcnlg.text.parsing import Parsed, collect_triples


class RowParser:
    """Turns `[batch]` strings of `column | value` lines into triples, as the run read its table."""

    def __init__(self, columns: Columns, config: DataConfig, cells: CellFilter | None = None) -> None:
        self.columns, self.config, self.cells = columns, config, cells
        self.table = string_table({column_key(relation): relation for relation in reversed(columns.relations)}, "")

    def __call__(self, records: tf.Tensor) -> Parsed:
        lines = split_lines(records, ("column", "value"), self.config.max_request_bytes)
        lines = lines.only(lines.parts[:, 1] != "")
        column, value = lines.parts[:, 0], lines.parts[:, 1]
        lines = lines.failing_at(column == "", "names no column. Write each line as: column | value")

        key = column_keys(column)
        known = self.table.lookup(key)
        relation = tf.where(known != "", known, new_relation_names(column))

        lines, subjects = self._subjects(lines, key)
        about = self.columns.subject
        unsaid = [column_key(name) for name in (about or "", *self.columns.text, *self.columns.ignore)]
        is_fact = ~tf.reduce_any(key[:, None] == unsaid, axis=1)
        nothing = f"the record has nothing to say about its '{about}'" if about else "the record has nothing to say"
        lines = lines.failing(lines.count(is_fact) == 0, f"{nothing}. Add a value.")
        triples = tf.stack([tf.gather(subjects, lines.rows), relation, value], axis=-1)
        return collect_triples(lines._replace(parts=triples).only(is_fact), self.config, self.cells)

    def _subjects(self, lines: Lines, keys: tf.Tensor) -> tuple[Lines, tf.Tensor]:
        """Return the lines, with an error for each row that needs one subject and has not, and the rows' subjects."""
        about, count = self.columns.subject, tf.size(lines.error)
        if about is None:
            return lines, tf.fill([count], NO_SUBJECT)
        is_subject = keys == column_key(about)
        no_subject = f"the record needs one value for '{about}', which the text is about. Give one line: {about} | ..."
        subjects = tf.strings.unsorted_segment_join(tf.where(is_subject, lines.parts[:, 1], ""), lines.rows, count)
        return lines.failing(lines.count(is_subject) != 1, no_subject), subjects
