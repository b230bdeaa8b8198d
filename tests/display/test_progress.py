import re

from keras_dcnlg import display


def test_a_log_gets_the_share_done_the_time_left_and_a_last_line(monkeypatch, capsys):
    monkeypatch.setattr(display, "SECONDS_BETWEEN_LINES", 0)
    with display.Progress("Work", 4) as job:
        job.advance()
        job.note = "half way"
        job.advance()
        job.advance(2)
    first, second, last = capsys.readouterr().err.splitlines()
    assert first == "Work: 25%"
    assert re.fullmatch(r"Work: 50%, \d+:\d\d left \(half way\)", second)
    assert re.fullmatch(r"Work: done in \d+:\d\d \(half way\)", last)
