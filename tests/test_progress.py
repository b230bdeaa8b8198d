import pytest

from keras_dcnlg.progress import Pace


def paced(total, seconds_of_steps):
    pace, now = Pace(total), 0
    for seconds in seconds_of_steps:
        now += seconds
        pace.record(1, now)
    return pace


def test_tracing_at_the_first_step_and_at_the_first_validation_is_not_taken_for_the_pace():
    assert paced(100, [14, *[0.5] * 8, 20]).seconds_left == pytest.approx(45)


def test_a_pause_that_recurs_counts():
    assert paced(100, [1, *[1, 1, 1, 5] * 10]).seconds_left == pytest.approx(59 * 75 / 39)


@pytest.mark.parametrize("steps", [0, 1, 2, 15])
def test_a_few_steps_give_no_estimate(steps):
    assert paced(1000, [1] * steps).seconds_left is None
