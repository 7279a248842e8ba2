"""NNP_PREDICT in IronCalc, and the size of the workbook, beside an earlier release. Exits with 1 if a target is missed.

python benchmarks/formula.py EARLIER.xlsx TODAY.xlsx

Each file is the houses example, trained with the defaults by that release.
"""

import sys
import time
import timeit
from pathlib import Path

import ironcalc
from accuracy import judged

DATA_SHEET, FREE_COLUMN = 1, 20


def seconds_a_row(path, rows):
    book = ironcalc.load_from_xlsx(path)
    without = min(timeit.repeat(book.evaluate, timer=time.process_time, number=1))
    for row in range(2, 2 + rows):
        book.set_user_input(DATA_SHEET, row, FREE_COLUMN, f"=NNP_PREDICT(A{row}:G{row})")
    seconds = (min(timeit.repeat(book.evaluate, timer=time.process_time, number=1)) - without) / rows
    print(f"{path}: {1000 * seconds:.1f} ms a row, predicting {book.get_cell_value(DATA_SHEET, 2, FREE_COLUMN):,.0f}")
    return seconds


if __name__ == "__main__":
    earlier, today = sys.argv[1:]
    checks = [
        ("time of NNP_PREDICT / earlier", seconds_a_row(today, 100) / seconds_a_row(earlier, 2), 0, 1 / 50),
        ("size of the workbook / earlier", Path(today).stat().st_size / Path(earlier).stat().st_size, 0, 0.5),
    ]
    sys.exit(0 if judged(checks) else 1)
