"""Align many references on all the cores."""

import signal
from collections.abc import Iterator, Sequence
from functools import partial

import loky

from keras_dcnlg.alignment.mentions import Alignment
from keras_dcnlg.alignment.plans import Aligner
from keras_dcnlg.data import Triple

Job = tuple[Sequence[Triple], Sequence[str]]  # An input and its references.

TEXTS_PER_WORKER = 4000  # Fewer would not repay its start.
JOBS_PER_MESSAGE = 200


def align_all(jobs: Sequence[Job], aligner: Aligner) -> Iterator[list[Alignment]]:
    """Yield each job's alignments, in order."""
    work = partial(_align, aligner=aligner)
    workers = min(loky.cpu_count(), sum(len(texts) for _, texts in jobs) // TEXTS_PER_WORKER)
    if workers < 2:
        yield from map(work, jobs)
        return
    # A fork is unsafe once TensorFlow runs, and Python's own pool would run the user's script again in each worker.
    pool = loky.ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_IGN))
    try:
        for (triples, _), found in zip(jobs, pool.map(work, jobs, chunksize=JOBS_PER_MESSAGE), strict=True):
            yield [
                alignment._replace(triples=triples, language=aligner.language, table=aligner.table)
                for alignment in found
            ]
    finally:
        pool.shutdown(kill_workers=True)


def _align(job: Job, aligner: Aligner) -> list[Alignment]:
    return [aligner(job[0], text) for text in job[1]]
