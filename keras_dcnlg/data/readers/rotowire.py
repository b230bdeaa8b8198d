"""RotoWire as records: a game on each line of `src_*.txt`, and its summary in `tgt_*.txt`."""

from collections.abc import Iterator

from keras_dcnlg.data.example import Example
from keras_dcnlg.data.options import ReadOptions
from keras_dcnlg.data.readers.input_file import InputFile
from keras_dcnlg.data.readers.parallel_files import beside, paired, plain_name
from keras_dcnlg.errors import InputError

BAR = "￨"


def read_rotowire(source: InputFile, options: ReadOptions) -> Iterator[Example | InputError]:
    name = plain_name(source)
    summaries = beside(source, name.replace("src", "tgt", 1)) if "src" in name else None
    texts = (line for _, line in summaries.lines()) if summaries else None
    for number, line, text in paired(source, texts, summaries.name if summaries else ""):
        origin = f"{source.name}, line {number}"
        try:
            yield Example.of([_triple(record, origin) for record in line.split()], [text], origin=origin)
        except InputError as error:
            yield error


def _triple(record: str, origin: str) -> tuple[str, str, str]:
    parts = record.split(BAR)
    if len(parts) != 4:
        raise InputError(f"{origin}: '{record[:40]}' is not a record. Write value{BAR}entity{BAR}field{BAR}side.")
    value, entity, field, side = parts
    return entity, f"{side} {field}", value
