"""Settings that suit the size of the data."""

ROOT_STEPS = 3400  # What WebNLG needs; about four minutes on two CPU cores.
MIN_EPOCHS, MAX_EPOCHS = 4, 15
MIN_ROOT_STEPS = 400
INPUTS_PER_LEAF = 400
MIN_INPUTS_TO_SPLIT = 100
EXPERT_LEARNING_RATES = {"subset": 2e-3, "full": 5e-4}


def batch_size(pairs: int) -> int:
    return 64 if pairs >= 8000 else 32 if pairs >= 500 else 8


def root_epochs(steps_per_epoch: int) -> int:
    epochs = min(max(round(ROOT_STEPS / steps_per_epoch), MIN_EPOCHS), MAX_EPOCHS)
    return max(epochs, min(MIN_ROOT_STEPS // steps_per_epoch, 100))


def branches(inputs: int) -> tuple[int, ...]:
    if inputs < MIN_INPUTS_TO_SPLIT:
        return ()
    return 3, min(max(round(inputs / INPUTS_PER_LEAF), 6), 100)
