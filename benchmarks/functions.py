"""What a button's start and the functions cost in Python, and Train's calls into Excel. Exits with 1 on a miss.

python benchmarks/functions.py

LibreOffice stands in for Excel, as in the tests. Times are CPU times on one thread.
"""

import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.calc import Calc
from support.live_user import BARE, QUICK, open_book, write_sales

from xlnn.addin import functions
from xlnn.addin.functions import NN_PREDICT
from xlnn.hosts.live import LiveHost
from xlnn.jobs import JOBS
from xlnn.jobs.examples import write_example
from xlnn.jobs.on_files import run_on_file
from xlnn.jobs.workspace.stored_models import stored_model

ROWS = (200, 2_000, 20_000)


def milliseconds(call, number):
    return min(timeit.repeat(call, timer=time.process_time, number=number, repeat=7)) / number * 1000


def cells(table):
    """As Excel passes a range."""
    return tuple(tuple(value if isinstance(value, str) else float(value) for value in row) for row in table)


def start():
    """All that Train imports, as Excel starts it, against what a script of one's own would."""

    def seconds(code):
        command = [sys.executable, "-c", f"{code}; import time; print(time.process_time())"]
        return min(float(subprocess.check_output(command)) for _ in range(5))

    ours = seconds("import xlnn.addin.launch as it; it.load_xlwings(); import xlnn.addin.ribbon, xlnn.jobs.train")
    theirs = seconds("import pandas; from sklearn.neural_network import MLPRegressor")
    print(f"Start of Train {ours:.2f} s, pandas and MLPRegressor {theirs:.2f} s, ratio {ours / theirs:.2f}")
    return ours <= theirs


def one_row(calc, folder):
    """The default automatic model of the houses example, against a pipeline with scikit-learn's default network."""
    write_example("houses", path := folder / "houses.xlsx")
    run_on_file("run", path, BARE | {"expression": None})
    book = open_book(calc, path)
    model = stored_model(LiveHost(book), None)
    frame = pd.read_excel(path, "Data", engine="calamine")
    inputs = frame[[item.name for item in model.coding.inputs]]
    row = cells([inputs.iloc[0]])

    # The one read of each call is Excel's time, so it is answered from memory here.
    cell, answers = book.sheets["Data"]["Z1"], {}
    NN_PREDICT(cell, row)
    real = cell.sheet.api._oleobj_
    sheet = SimpleNamespace(
        GetIDsOfNames=str, Invoke=lambda *call: answers.get(call) or answers.setdefault(call, real.Invoke(*call))
    )
    caller = SimpleNamespace(api=SimpleNamespace(Worksheet=SimpleNamespace(_oleobj_=sheet)))
    assert isinstance(NN_PREDICT(caller, row)[0][0], float)
    ours = milliseconds(lambda: NN_PREDICT(caller, row), 300)

    levels = [item.name for item in model.coding.inputs if item.levels]
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), levels), remainder=make_pipeline(SimpleImputer(), StandardScaler())
    )
    with warnings.catch_warnings(action="ignore"):
        pipeline = make_pipeline(columns, MLPRegressor(max_iter=20, random_state=0)).fit(inputs, frame["Price"])
    first = inputs.iloc[:1]
    theirs = milliseconds(lambda: pipeline.predict(first), 30)
    size = sum(layer.weights.size for member in model.members for layer in member.network)
    print(f"One row, {len(model.members)} networks with {size:,} weights")
    print(f"  NN_PREDICT {ours:.2f} ms, scikit-learn {theirs:.2f} ms, ratio {theirs / ours:.1f}")
    return ours < 1 and theirs >= 2 * ours


def other_functions(calc, folder):
    """On the same model. The second call has the same arguments, as when a sheet is recalculated."""
    write_example("houses", path := folder / "others.xlsx")
    run_on_file("run", path, {})
    book = open_book(calc, path)
    names = [item.name for item in stored_model(LiveHost(book), None).coding.inputs]
    frame = pd.read_excel(path, "Data", engine="calamine")
    cell, rng = book.sheets["Data"]["Z1"], np.random.default_rng(0)

    cases = {"NN_SCORE": ("RMSE",), "NN_IMPORTANCE": ()}
    for count in 100, 1_000, 10_000:
        rows = cells(np.column_stack([rng.choice(frame[name].to_numpy(object), count) for name in names]))
        days = np.arange(count)[:, None]
        x = rng.normal(size=(count, 5))
        y = np.sin(x[:, :1]) + x[:, 1:2] * x[:, 2:3] + rng.normal(0, 0.1, (count, 1))
        sales = 100 + 20 * (days % 7 > 4) + rng.normal(0, 5, (count, 1))
        cases[f"NN_INTERVAL {count:,} rows"] = cases[f"NN_EXPLAIN {count:,} rows"] = (rows,)
        cases[f"NN_FIT {count:,} rows"] = cells(y), cells(x), cells(x[:10])
        cases[f"NN_FORECAST {count:,} days"] = cells(36_526 + count + days[:14]), cells(sales), cells(36_526 + days)
    for case, arguments in sorted(cases.items(), key=lambda item: item[0].split()[0]):
        seconds = []
        for _ in range(2):
            before = time.process_time()
            result = getattr(functions, case.split()[0])(cell, *arguments)
            seconds.append(time.process_time() - before)
        assert isinstance(result[-1][-1], float), result
        print(f"  {case}: {1000 * seconds[0]:,.0f} ms, and again {1000 * seconds[1]:,.0f} ms")


def calls(calc, folder):
    """The status bar is left out: it is set twice a second, however many rows there are."""
    print("Calls into Excel for Train, with the validation sheets in full")
    settings = {"sheet": "Our data", "target": "Price", **QUICK, **BARE, "validation_detailed": True}
    settings |= {"validation_frequency_chart": True, "validation_lift_charts": True}
    counts = []
    for rows in ROWS:
        book = open_book(calc, write_sales(folder / f"sales{rows}.xlsx", rows))
        pair = []
        for _ in range(2):
            calc.calls.clear()
            JOBS["train"](LiveHost(book), settings)
            pair.append(calc.calls.total() - calc.calls["status_bar"])
        book.close()
        print(f"  {rows:>6,} rows: {pair[0]:,} the first time, {pair[1]:,} the second")
        counts.append(pair)
    # Column widths and row heights are set in runs of equal size, and the numbers in a sentence can move a line break.
    return all(large <= 1.02 * small for small, large in zip(counts[0], counts[-1], strict=True))


def main():
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        calc = Calc(Path(folder, "profile"))
        try:
            met = [start(), *(measure(calc, Path(folder)) for measure in (one_row, calls))]
            other_functions(calc, Path(folder))
        finally:
            calc.quit()
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
