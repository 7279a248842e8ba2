"""Reading a saved workbook and adding sheets to it, against calamine alone and against unpacking and packing it again.

Run as `python benchmarks/workbooks.py [ROWS...]`. Each measure has a process of its own, for its peak of memory.
"""

import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from python_calamine import CalamineWorkbook

from xlnn.hosts.file import FileHost
from xlnn.report.render.blocks import Column, Sheet, Table, Text

COLUMNS = 12
MOST_READING_RATIO = 2.0
MOST_MERGING_RATIO = 0.5
MOST_RENEWING_RATIO = 1.5
"""Renewing a score sheet against writing it for the first time."""


def make(path: Path, rows: int) -> None:
    rng = np.random.default_rng(0)
    columns = [Column(f"x{number}", rng.normal(100, 30, rows).round(3)) for number in range(COLUMNS - 1)]
    columns.append(Column("town", rng.choice(["Ash", "Birch", "Cedar"], rows).tolist()))
    FileHost(None, path).write([Sheet("Data", None, [Table(columns)])], "Data")


def read(path: Path) -> None:
    FileHost(path, path).read("Data")


def calamine_alone(path: Path) -> None:
    CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


def merge(path: Path) -> None:
    FileHost(path, path).write([Sheet("NNP_Output", "Summary", [Text("A line.")])], "NNP_Output")


def write_scores(path: Path, rows: int) -> None:
    columns = [Column(f"y{number}", np.random.default_rng(number).normal(100, 30, rows)) for number in range(4)]
    FileHost(None, path).write([Sheet("NNP_TrainingScore", "Training score", [Table(columns)])], "NNP_TrainingScore")


def repack(path: Path) -> None:
    with (
        zipfile.ZipFile(path) as old,
        zipfile.ZipFile(path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name))


def cost(work: Callable[..., None], *arguments: object) -> tuple[float, float]:
    """CPU seconds, and the peak of memory in MB as Linux gives it."""
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def apart(work: Callable[..., None], *arguments: object) -> tuple[float, float]:
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(cost, work, *arguments).result()


def main() -> int:
    missed = False
    for rows in [int(text) for text in sys.argv[1:]] or [50_000, 1_000_000]:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "book.xlsx")
            apart(make, path, rows)
            for ours, other, most in (read, calamine_alone, MOST_READING_RATIO), (merge, repack, MOST_MERGING_RATIO):
                (seconds, memory), (its_seconds, its_memory) = apart(ours, path), apart(other, path)
                missed |= seconds > most * its_seconds
                print(
                    f"{rows:>9,} rows  {ours.__name__:5} {seconds:6.2f} s {memory:5.0f} MB  {other.__name__:14} "
                    f"{its_seconds:6.2f} s {its_memory:5.0f} MB  ratio {seconds / its_seconds:.2f} (target {most})"
                )
            (first, _), (again, memory) = (apart(write_scores, Path(folder, "scores.xlsx"), rows) for _ in range(2))
            missed |= again > MOST_RENEWING_RATIO * first
            print(
                f"{rows:>9,} rows  renew {again:6.2f} s {memory:5.0f} MB  first write    {first:6.2f} s"
                f"           ratio {again / first:.2f} (target {MOST_RENEWING_RATIO})"
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
