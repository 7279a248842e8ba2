"""What a prediction and an export cost at each door, for an amount and for classes.

python benchmarks/predictions.py

Times are CPU times on one thread, without imports. Each is also given as a ratio to the model's own arithmetic.
"""

import io
import json
import subprocess
import tempfile
import time
import warnings
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import ironcalc
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import xlnn
from xlnn.addin import functions
from xlnn.data.new_rows import read_rows
from xlnn.export import EXPORTS
from xlnn.jobs.predict import predict
from xlnn.reading.table import frame_table

ROWS = (1_000, 10_000, 100_000)
SLOW_ROWS = 1_000
"""For the doors that are not compiled."""
NODE = """
const { predict } = require(process.argv[1]), rows = JSON.parse(require("fs").readFileSync(0, "utf8"));
const before = process.cpuUsage();
rows.forEach((row) => predict(row));
console.log(process.cpuUsage(before).user / 1e6);
"""


def table(rows, classes, seed):
    """Nine numbers, two categories, and an amount, or that amount cut into classes."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 9)).round(3), columns=[f"x{at}" for at in range(9)])
    frame["Town"], frame["Shift"] = rng.choice(list("ABCDEFGH"), rows), rng.choice(["day", "night"], rows)
    y = 2 * np.sin(frame.x0) + frame.x1 * frame.x2 + frame.x3 + (frame.Town < "D") + rng.normal(0, 0.3, rows)
    return frame.assign(y=pd.qcut(y, classes, [f"grade {at}" for at in range(classes)]).astype(str) if classes else y)


def seconds(call, *arguments):
    began = time.process_time()
    call(*arguments)
    return time.process_time() - began


def many_rows(model, book, frame):
    """The seconds at each of the quick doors."""
    frame.to_csv(file := book.with_name("new.csv"), index=False)
    cells = (tuple(frame.columns), *frame.itertuples(index=False, name=None))
    x, sureness = (
        read_rows(model.model.coding, frame_table(frame)).x,
        "NN_PROBABILITY" if model.classes else "NN_INTERVAL",
    )
    with patch.object(functions, "model_for", lambda *_: model.model):
        return {
            "the model's arithmetic": seconds(model.model.predict, x),
            "`model.predict`": seconds(model.predict, frame),
            "`model.score`": seconds(model.score, frame),
            "`xlnn predict`": seconds(predict, book, file, io.BytesIO(), {}),
            "`NN_PREDICT`": seconds(functions.NN_PREDICT, SimpleNamespace(), cells),
            f"`{sureness}`": seconds(getattr(functions, sureness), SimpleNamespace(), cells),
        }


def few_rows(model, book, frame):
    """The seconds in IronCalc and in the exported functions."""
    rows = frame.to_numpy().tolist()
    model.export("js", script := book.with_name("model.js"))
    node = subprocess.run(
        ["node", "-e", NODE, script], input=json.dumps(rows), text=True, capture_output=True, check=True
    )
    exec(model.export("python"), program := {})
    iron = ironcalc.load_from_xlsx(str(book))
    iron.new_sheet()
    for number, row in enumerate(rows, 1):
        for column, cell in enumerate(row, 1):
            iron.set_user_input(2, number, column, str(cell))
    without = seconds(iron.evaluate)
    iron.set_user_input(2, 1, 13, f"=NNP_PREDICT(A1:K{len(rows)})")
    return {
        "`NNP_PREDICT`": seconds(iron.evaluate) - without,
        "exported JavaScript": float(node.stdout),
        "exported Python": seconds(lambda: list(map(program["predict"], rows))),
    }


def measure(classes, learned_from, folder):
    fit, book = xlnn.fit(table(learned_from, classes, 0), "y"), folder / "model.xlsx"
    print(f"\n{f'{classes} classes' if classes else 'An amount'}, {learned_from:,} rows, {fit.model.size:,} weights")
    fit.export("workbook", book)
    for to in [*EXPORTS, "workbook"]:
        out = folder / (f"{to}.xlsx" if to == "workbook" else f"{to}.txt")
        print(f"  export {to}: {seconds(fit.export, to, out):.3f} s, {out.stat().st_size / 1000:,.0f} kB")
    print(f"  load: {seconds(xlnn.load, book):.3f} s")
    model, frame = xlnn.load(book), table(max(ROWS), classes, 1).drop(columns="y")
    found = [many_rows(model, book, frame[:rows]) for rows in ROWS]
    least = found[-1]["the model's arithmetic"] / ROWS[-1]
    for door in found[0]:
        each = [its[door] / rows for its, rows in zip(found, ROWS, strict=True)]
        print(f"  {door}: {', '.join(f'{1e6 * it:.1f}' for it in each)} µs a row, ratio {each[-1] / least:.1f}")
    for door, total in few_rows(model, book, frame[:SLOW_ROWS]).items():
        print(f"  {door}: {1e6 * total / SLOW_ROWS:,.0f} µs a row, ratio {total / SLOW_ROWS / least:,.0f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", xlnn.Notice)
    print(f"The quick doors take {', '.join(f'{rows:,}' for rows in ROWS)} rows, and the slow ones {SLOW_ROWS}.")
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        for case in (0, 1_000), (0, 10_000), (3, 1_000), (20, 10_000):
            measure(*case, Path(name))
