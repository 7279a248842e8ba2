import os
import subprocess
import sys
import threading

import pytest
from threadpoolctl import threadpool_info

from xlnn import parallel
from xlnn.parallel import run_attended, run_fits, run_sharing


def test_short_work_starts_no_workers():
    assert set(run_fits(lambda _: os.getpid(), range(3), seconds=0.1, workers=2)) == {os.getpid()}
    assert set(run_sharing([threading.get_ident] * 3, seconds=0.1, workers=2)) == {threading.get_ident()}


def test_long_work_goes_to_workers_and_comes_back_in_order():
    results = list(run_fits(lambda task: (task, os.getpid()), range(4), seconds=100, workers=2))
    assert [task for task, _ in results] == [0, 1, 2, 3]
    assert os.getpid() not in {process for _, process in results}


def test_workers_import_nothing_from_the_working_directory(tmp_path):
    (tmp_path / "joblib.py").write_text("open('imported', 'w').close()")
    program = "from xlnn.parallel import run_fits; print(*run_fits(abs, [-1, -2], seconds=100, workers=2))"
    done = subprocess.run(
        [sys.executable, "-P", "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout.split() == ["1", "2"]
    assert not (tmp_path / "imported").exists()


def test_shared_fits_run_side_by_side():
    meeting = threading.Barrier(2, timeout=60)
    assert sorted(run_sharing([meeting.wait] * 2, seconds=100, workers=2)) == [0, 1]


def test_attended_work_has_one_blas_thread():
    pools = run_attended(threadpool_info, tick=lambda: None, interrupt=lambda: None)
    assert {pool["num_threads"] for pool in pools} == {1}


def test_an_error_in_the_work_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_attended(lambda: 1 / 0, tick=lambda: None, interrupt=lambda: None)


def test_an_error_in_showing_progress_ends_the_work():
    told = threading.Event()
    with pytest.raises(ZeroDivisionError):
        run_attended(lambda: told.wait(60), tick=lambda: 1 / 0, interrupt=told.set)
    assert told.is_set()


def test_a_second_ctrl_c_does_not_lose_the_result(monkeypatch):
    presses, released, wait = [], threading.Event(), parallel.wait

    def pressed_twice(*arguments):
        if len(presses) < 2:
            raise KeyboardInterrupt
        released.set()
        return wait(*arguments)

    monkeypatch.setattr(parallel, "wait", pressed_twice)
    assert run_attended(lambda: released.wait(10), tick=lambda: None, interrupt=lambda: presses.append(1))
