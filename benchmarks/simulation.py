"""The time that the simulation and the score sheets take, as ratios of CPU times. Exits with 1 if a target is missed.

python benchmarks/simulation.py [ROWS]
"""

import io
import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import xlsxwriter
from threadpoolctl import threadpool_limits

from xlnn.analysis.expression.evaluate import evaluate
from xlnn.analysis.expression.parse import parse_expression
from xlnn.data.prepare import prepare
from xlnn.jobs.simulate import simulation_sheet_for
from xlnn.reading.table import frame_table
from xlnn.report.render.parts import Rendering
from xlnn.report.results.scores import score_sheets
from xlnn.settings import choose
from xlnn.training.fit import fit_dataset

INPUTS = 12
EXPRESSION = "IF([@x0]>1,[@y]-0.1*[@x1],0)-AVERAGE([y])"
MOST_AGAINST_XLSXWRITER = 1.5
MOST_GROWTH_OF_A_ROW = 1.5
MOST_AGAINST_PANDAS = 1


def fitted_to(rows, **given):
    """Skewed, correlated inputs with every digit, which are the slowest to write."""
    rng = np.random.default_rng(0)
    x = np.exp(0.4 * (rng.normal(size=(rows, INPUTS)) + rng.normal(size=(rows, 1))))
    frame = pd.DataFrame(x).add_prefix("x").assign(y=np.sin(x).sum(axis=1) + rng.normal(size=rows))
    return fit_dataset(*prepare(frame_table(frame), choose({"target": "y"} | given)))


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def simulate(fitted, rows):
    settings = replace(fitted.settings, simulate_rows=rows, expression=EXPRESSION)
    sheet, notes, *_ = simulation_sheet_for(fitted.dataset, fitted.model, settings)
    assert not notes, notes
    Rendering([sheet]).save(io.BytesIO())


def score(fitted):
    Rendering(score_sheets(fitted)).save(io.BytesIO())


def write_plain_cells(rows):
    with xlsxwriter.Workbook(io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)


def constraint_over_pandas(rows=200, calls=2000):
    """An optimizer asks for a parsed expression many times, on a few rows each."""
    frame = pd.DataFrame(np.random.default_rng(0).uniform(0, 400, (rows, 2)), columns=["Cement", "Slag"])
    expression = parse_expression("[@Cement]+[@Slag]<=400", list(frame), {})
    columns = dict(enumerate(frame.to_numpy().T))
    ours = seconds(lambda: [evaluate(expression, columns, rows).numbers for _ in range(calls)])
    print(f"A constraint on {rows} rows takes {ours / calls * 1000:.2f} ms")
    return ours / seconds(lambda: [frame.eval("Cement + Slag <= 400") for _ in range(calls)])


def main(rows):
    fitted = fitted_to(2000)
    plain = seconds(write_plain_cells, np.random.default_rng(0).random((rows, INPUTS)).tolist())
    ours, larger = (seconds(simulate, fitted, count) for count in (rows, 4 * rows))
    scored = [seconds(score, fitted_to(count, hidden=0, epochs=1)) for count in (rows, 4 * rows)]
    print(f"{rows:,} rows of {INPUTS} columns: simulated in {ours:.2f} s, written by XlsxWriter in {plain:.2f} s")
    ratios = {
        "Simulation over XlsxWriter": (ours / plain, MOST_AGAINST_XLSXWRITER),
        "A simulated row's time, at four times the rows": (larger / ours / 4, MOST_GROWTH_OF_A_ROW),
        "A scored row's time, at four times the rows": (scored[1] / scored[0] / 4, MOST_GROWTH_OF_A_ROW),
        "A constraint over DataFrame.eval": (constraint_over_pandas(), MOST_AGAINST_PANDAS),
    }
    for name, (ratio, most) in ratios.items():
        print(f"{name}: {ratio:.2f} (at most {most})")
    return any(ratio > most for ratio, most in ratios.values())


if __name__ == "__main__":
    with threadpool_limits(1):
        sys.exit(main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000))
