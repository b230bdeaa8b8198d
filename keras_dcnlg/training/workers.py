"""The devices and the worker processes that train one run."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import tensorflow as tf

from keras_dcnlg.compat import set_cluster_timeouts, tensorflow_has_run
from keras_dcnlg.config.workers import Place, place_in_cluster
from keras_dcnlg.errors import InputError, TrainingStoppedError

JOIN_SECONDS = 300  # How long the workers wait for each other to start.
SILENT_SECONDS = 30  # A worker that is silent for so long counts as lost.
_LOST = (
    tf.errors.UnavailableError,
    tf.errors.AbortedError,
    tf.errors.DeadlineExceededError,
    tf.errors.CancelledError,
    tf.errors.FailedPreconditionError,
)


class WorkerGroup:
    """Workers that run the same program in step. A lone process is a cluster of one.

    Attributes:
        together: The strategy that spans all the workers.
        alone: The strategy for work that this worker does by itself.
    """

    def __init__(self, place: Place, together: tf.distribute.Strategy, alone: tf.distribute.Strategy) -> None:
        self.number, self.workers = place
        self.together, self.alone = together, alone

    @classmethod
    def of_one(cls, strategy: tf.distribute.Strategy | None = None) -> "WorkerGroup":
        strategy = strategy or mirrored_strategy()
        return cls(Place(), strategy, strategy)

    @property
    def is_chief(self) -> bool:
        return self.number == 0

    def describe_devices(self) -> str:
        """Return a sentence on what this worker trains on."""
        names = [tf.DeviceSpec.from_string(name).device_type for name in self.together.extended.worker_devices]
        if "GPU" not in names:
            return "Device: the CPU. TensorFlow finds no GPU, for which it needs `pip install 'tensorflow[and-cuda]'`."
        details = map(tf.config.experimental.get_device_details, tf.config.get_visible_devices("GPU"))
        models = ", ".join(dict.fromkeys(device.get("device_name", "unnamed") for device in details))
        return f"Device: {len(names)} GPU{'s' * (len(names) > 1)} ({models})."

    def exchange(self, message: bytes) -> list[bytes]:
        """Return every worker's message, in order. It returns once all have sent theirs."""
        if self.workers == 1:
            return [message]
        # The bytes travel as int32s, with one more at the end so that no message is empty.
        words = np.frombuffer(message + bytes(-len(message) % 4), "int32")
        sizes, content = self._gather(np.array([len(message)], "int32")), self._gather(np.append(words, np.int32(0)))
        parts = np.split(content, np.cumsum((sizes + 3) // 4 + 1))
        return [part.tobytes()[:size] for part, size in zip(parts, sizes, strict=False)]

    def _gather(self, numbers: np.ndarray) -> np.ndarray:
        """Return all the workers' numbers, end to end. Only each worker's first replica sends any."""
        replicas = len(self.together.extended.worker_devices)

        def of_replica(replica: tf.distribute.experimental.ValueContext) -> tf.Tensor:
            return tf.identity(numbers if replica.replica_id_in_sync_group % replicas == 0 else numbers[:0])

        return self.together.gather(self.together.experimental_distribute_values_from_function(of_replica), 0).numpy()


@functools.cache  # Two strategies in one process would give their collective ops the same keys.
def mirrored_strategy() -> tf.distribute.MirroredStrategy:
    """Return a strategy over all GPUs, or else over all logical CPUs."""
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    return tf.distribute.MirroredStrategy([device.name for device in devices])


@functools.cache
def join_workers() -> WorkerGroup:
    """Return the cluster that `TF_CONFIG` names, once all its workers have come."""
    place = place_in_cluster()
    if place.workers == 1:
        return WorkerGroup.of_one()
    if tensorflow_has_run():
        raise InputError("TF_CONFIG is set, but TensorFlow has run already. Call `train` before any other use of it.")
    jobs = tf.distribute.cluster_resolver.TFConfigClusterResolver().cluster_spec().as_dict()
    set_cluster_timeouts(f"/job:{'chief' if jobs.get('chief') else 'worker'}/task:0", JOIN_SECONDS, SILENT_SECONDS)
    try:
        together = tf.distribute.MultiWorkerMirroredStrategy()
    except (tf.errors.OpError, ValueError) as error:
        raise TrainingStoppedError(
            f"the {place.workers} workers in TF_CONFIG did not all meet within {JOIN_SECONDS} s ({_cause(error)}). "
            "Check their addresses, and start the same command on each."
        ) from None
    return WorkerGroup(place, together, tf.distribute.MirroredStrategy(together.extended.worker_devices[:1]))


@contextmanager
def explaining_lost_workers(group: WorkerGroup) -> Iterator[None]:
    try:
        yield
    except _LOST as error:
        if group.workers == 1:
            raise
        raise TrainingStoppedError(
            f"a worker was lost ({_cause(error)}). Start the same command on every worker again, with --resume."
        ) from None


def _cause(error: Exception) -> str:
    return type(error).__name__.removesuffix("Error")
