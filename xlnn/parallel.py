"""Independent fits on all cores."""

import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

Task = TypeVar("Task")
Result = TypeVar("Result")

# Starting worker processes takes about a second, so shorter work is done here.
WORTH_WORKERS_SECONDS = 3.0
# Threads cost only the import of joblib.
WORTH_THREADS_SECONDS = 1.0
_TICK_SECONDS = 0.1


def run_fits(fit: Callable[[Task], Result], tasks: Sequence[Task], *, seconds: float, workers: int) -> Iterator[Result]:
    """Each task's result, in order. `seconds` is a guess at their time in all on one core; 0 workers means all cores.

    Every fit has one BLAS thread, which is faster for small matrices and makes results independent of `workers`.
    """
    if workers == 1 or seconds < WORTH_WORKERS_SECONDS:
        with threadpool_limits(1):
            yield from map(fit, tasks)
        return
    from joblib import Parallel, delayed

    # joblib fails on a temporary folder with an accent in its path. If it maps no arrays, it leaves the folder unused.
    folder = {} if tempfile.gettempdir().isascii() else {"max_nbytes": None, "temp_folder": os.sep}
    pool = Parallel(workers or -1, return_as="generator", **folder)
    with _safe_path(), warnings.catch_warnings():
        # A caller whose time is up stops reading on purpose, and joblib would warn of the tasks that it cancels.
        warnings.filterwarnings("ignore", ".*adjusting the input task iterator")
        yield from pool(delayed(on_one_thread)(fit, task) for task in tasks)


def on_one_thread(work: Callable[..., Result], *arguments: object) -> Result:
    """Small matrices run slower on several BLAS threads, and each number of them would round the sums differently."""
    with threadpool_limits(1):
        return work(*arguments)


@contextmanager
def _safe_path() -> Iterator[None]:
    """A new worker would import from the working directory first, where anybody's files may lie beside a workbook."""
    before = os.environ.get("PYTHONSAFEPATH", "")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        os.environ["PYTHONSAFEPATH"] = before


def on_threads(tasks: Sequence[Callable[[], Result]], *, seconds: float, workers: int) -> Iterator[Result]:
    """Like `run_fits`, for tasks that share large arrays and spend their time in numpy. Set one BLAS thread first."""
    if workers == 1 or seconds < WORTH_THREADS_SECONDS:
        yield from (task() for task in tasks)
        return
    from joblib import cpu_count

    with ThreadPoolExecutor(workers or cpu_count()) as pool:
        yield from pool.map(lambda task: task(), tasks)


def run_sharing(fits: Sequence[Callable[[], Result]], *, seconds: float, workers: int) -> list[Result]:
    """All the results of `on_threads`. Call it from the work of `run_attended`, which sets the one BLAS thread."""
    return list(on_threads(fits, seconds=seconds, workers=workers))


def run_attended(work: Callable[[], Result], tick: Callable[[], None], interrupt: Callable[[], None]) -> Result:
    """Do `work` with one BLAS thread, aside, while this thread calls `tick` now and then and waits for Ctrl+C.

    So progress is only ever shown from the caller's thread, as Excel requires, and Ctrl+C never lands in the middle of
    a step. `interrupt` must make the work end soon.
    """
    with ThreadPoolExecutor(1) as pool:
        future, interrupted = pool.submit(on_one_thread, work), False
        while True:
            try:
                if not interrupted:
                    tick()
                if wait([future], _TICK_SECONDS).done:
                    break
            except KeyboardInterrupt:
                # Keep waiting here, so that an impatient second Ctrl+C cannot lose the result.
                interrupted = True
                interrupt()
            except BaseException:
                interrupt()
                raise
    return future.result()
