"""This process's place among the workers that `TF_CONFIG` names."""

import json
import os
from typing import NamedTuple

from keras_dcnlg.errors import InputError

_EXAMPLE = '{"cluster": {"worker": ["host1:2222", "host2:2222"]}, "task": {"type": "worker", "index": 0}}'


class Place(NamedTuple):
    """Worker 0 is the chief."""

    number: int = 0
    workers: int = 1


def place_in_cluster() -> Place:
    if not (text := os.environ.get("TF_CONFIG", "").strip()):
        return Place()
    try:
        config = json.loads(text)
        if not config.get("cluster"):
            return Place()
        if others := sorted(set(config["cluster"]) - {"chief", "worker"}):
            raise InputError(f"TF_CONFIG: training has no use for '{others[0]}' tasks. Name only a chief and workers.")
        tasks = [(job, index) for job in ("chief", "worker") for index, _ in enumerate(config["cluster"].get(job, ()))]
        task = (config["task"]["type"], int(config["task"]["index"]))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"TF_CONFIG: cannot be read ({type(error).__name__}: {error}). Write {_EXAMPLE}.") from None
    if task not in tasks:
        raise InputError(f"TF_CONFIG: the cluster has no {task[0]} {task[1]}. Give the task an index in its list.")
    return Place(tasks.index(task), len(tasks))
