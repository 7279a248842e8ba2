"""Each limit at its real size, in a process whose memory and processor time are capped."""

import os
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from support.untidy import TABLE, workbook

from xlnn import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")

MANUAL = ("--hidden", "2", "--epochs", "2", "--simulate-rows", "0")


def capped(*arguments):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 * 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, preexec_fn=cap, env=environment)


def train(file, *flags):
    return capped("-m", "xlnn", "train", file, "--target", "y", *flags)


def made_up(folder, rows, columns, levels=None):
    """A file of whole numbers or, with `levels`, of categories."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(levels or 99, size=(rows, columns))).add_prefix("x")
    frame = "L" + frame.astype(str) if levels else frame
    pd.concat([frame, pd.Series(rng.integers(999, size=rows), name="y")], axis=1).to_csv(
        folder / "big.csv", index=False
    )
    return folder / "big.csv"


@pytest.mark.parametrize(
    ("shape", "flags", "limit"),
    [
        ((9, limits.CODED_INPUTS + 1), (), limits.CODED_INPUTS),
        ((30_000, 3, 4_000), MANUAL, limits.CODED_INPUTS),
        ((250_000, 1, 4_000), MANUAL, limits.CODED_CELLS),
    ],
)
def test_too_many_coded_inputs(tmp_path, shape, flags, limit):
    done = train(made_up(tmp_path, *shape), *flags)
    assert (done.returncode, f"{limit:,}" in done.stderr) == (2, True), done.stderr


def test_a_workbook_that_is_too_large_unpacked(tmp_path):
    path = workbook(TABLE, name=tmp_path / "big.xlsx")
    with zipfile.ZipFile(path, "a") as file:
        file.writestr("xl/media/film.bin", b"")
        file.getinfo("xl/media/film.bin").file_size = limits.UNPACKED_BYTES + 1
    done = train(path)
    assert (done.returncode, "unpacks to" in done.stderr) == (2, True), done.stderr


def test_a_text_file_that_is_too_large(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.TEXT_BYTES + 1)
    done = train(tmp_path / "big.csv")
    assert (done.returncode, "limit of 1,024 MB" in done.stderr) == (2, True), done.stderr


def test_thousands_of_coded_inputs_train(tmp_path):
    done = train(made_up(tmp_path, 3_000, 3, 1_000), *MANUAL)
    assert done.returncode == 0, done.stderr


def test_a_full_sheet_of_rows_is_read(tmp_path):
    (tmp_path / "big.csv").write_text("x,y\n" + "1,2\n3,5\n4,4\n" * (limits.SHEET_ROWS // 3))
    done = capped("-m", "xlnn", "setup", tmp_path / "big.csv", "--target", "y")
    assert done.returncode == 0, done.stderr
