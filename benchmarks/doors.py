"""Time and memory through each door, beside a baseline in the same run: python benchmarks/doors.py [PART...]

Each figure is of a whole process, imports included: the least wall time of a few runs. Needs the `peers` extra's
scikit-learn and openpyxl, and Linux or macOS. The tables are made up here, so nothing was tuned to them.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

XLNN = (sys.executable, "-m", "xlnn")
USUAL_SCRIPT = """
import sys, warnings
import pandas as pd
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler
warnings.simplefilter("ignore")
frame = pd.read_excel(sys.argv[1])
y, x = frame.pop("y"), pd.get_dummies(frame, dtype=float)
train = x.sample(frac=0.6, random_state=0).index
held = x.index.difference(train)
scaler, mean, deviation = StandardScaler().fit(x.loc[train]), y[train].mean(), y[train].std()
model = MLPRegressor(random_state=0).fit(scaler.transform(x.loc[train]), (y[train] - mean) / deviation)
predicted = model.predict(scaler.transform(x.loc[held])) * deviation + mean
scores = pd.DataFrame({"y": y[held], "Prediction": predicted, "Residual": y[held] - predicted})
with pd.ExcelWriter(sys.argv[1], "openpyxl", mode="a") as book:
    scores.to_excel(book, sheet_name="Scores")
print((scores.Residual**2).mean() ** 0.5)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    printed: str


def table(rows: int, seed: int = 0) -> pd.DataFrame:
    """Twelve columns: Friedman's first function with skewed inputs, a step, two categories and noise of deviation 1."""
    rng = np.random.default_rng(seed)
    u = rng.uniform(size=(rows, 9))
    frame = pd.DataFrame(np.round(np.exp(2 * u) * 10, 2), columns=[f"x{n}" for n in range(1, 10)])
    kind, region = rng.integers(0, 4, rows), rng.integers(0, 8, rows)
    frame["kind"], frame["region"] = np.array(list("ABCD"))[kind], np.array([f"Region {n}" for n in range(8)])[region]
    y = 10 * np.sin(np.pi * u[:, 0] * u[:, 1]) + 20 * (u[:, 2] - 0.5) ** 2 + (6 + 2 * kind) * u[:, 3] + 5 * u[:, 4]
    return frame.assign(y=np.round(y + 3 * (u[:, 5] > 0.6) + np.cos(region) + rng.normal(size=rows), 3))


def sales(rows: int) -> pd.DataFrame:
    """Shops with 100 months each, a season and promotions. The last 12 months are planned."""
    rng, month = np.random.default_rng(0), np.arange(rows) % 100
    promotion, size = rng.random(rows) < 0.2, rng.uniform(50, 500, rows // 100).repeat(100)
    sold = size * (1 + 0.3 * np.sin(np.pi * month / 6)) * (1 + 0.4 * promotion) * rng.lognormal(0, 0.1, rows)
    return pd.DataFrame(
        {
            "Month": pd.date_range("2015-01-01", periods=100, freq="MS")[month],
            "Shop": [f"Shop {row // 100}" for row in range(rows)],
            "Promotion": promotion,
            "y": np.where(month < 88, sold.round(), np.nan),
        }
    )


def timed(*command: object, fresh: Path | None = None, repeats: int = 3) -> Run:
    """With `fresh`, each run gets a new copy of that workbook as work.xlsx."""
    runs = []
    for _ in range(repeats):
        if fresh:
            shutil.copy(fresh, "work.xlsx")
        began = time.perf_counter()
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
            printed = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{command} failed")
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        runs.append(Run(time.perf_counter() - began, megabytes, printed))
    return min(runs)


def line(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def heading(*cells: str) -> None:
    print()
    line(*cells)
    line(*["---"] * len(cells))


def workbook(rows: int) -> Path:
    path = Path(f"rows{rows}.xlsx")
    if not path.exists():
        table(rows).to_excel(path, index=False)
    return path


def script() -> None:
    heading("rows", "effort", "xlnn, s", "usual script, s", "ratio", "xlnn's RMSE", "script's RMSE")
    for rows, efforts in (1000, ("quick", "standard")), (50_000, ("quick",)):
        usual = timed(sys.executable, "-c", USUAL_SCRIPT, "work.xlsx", fresh=workbook(rows))
        for effort in efforts:
            ours = timed(
                *XLNN, "train", "work.xlsx", "--target", "y", "--effort", effort, "--json", fresh=workbook(rows)
            )
            scores = json.loads(ours.printed)["scores"]
            error = ((scores["validation"]["mse"] + scores["test"]["mse"]) / 2) ** 0.5
            line(
                f"{rows:,}",
                effort,
                ours.seconds,
                usual.seconds,
                ours.seconds / usual.seconds,
                error,
                float(usual.printed),
            )


def start() -> None:
    timed(*XLNN, "train", "work.xlsx", "--target", "y", fresh=workbook(1000), repeats=1)
    table(10, seed=1).to_csv("few.csv", index=False)
    base = timed(sys.executable, "-c", "import pandas; from sklearn.neural_network import MLPRegressor", repeats=5)
    heading("start", "s", f"ratio to importing pandas and MLPRegressor ({base.seconds:.2f} s)")
    commands = {
        "`xlnn --help`": (*XLNN, "--help"),
        "`xlnn predict`, 10 rows, the default model": (*XLNN, "predict", "work.xlsx", "few.csv"),
        "a ribbon job's imports (Train)": (sys.executable, "-c", "import xlnn.addin.ribbon, xlnn.jobs.train"),
    }
    for name, command in commands.items():
        run = timed(*command, repeats=5)
        line(name, run.seconds, run.seconds / base.seconds)


def scale() -> None:
    heading("rows", "from", "effort", "s", "µs a row", "peak MB")
    for rows in 10_000, 100_000, 1_000_000:
        table(rows).to_csv("scale.csv", index=False)
        Path("scale.xlsx").unlink(missing_ok=True)
        for source, effort in ("scale.csv", "quick"), ("scale.xlsx", "quick"), ("scale.xlsx", "standard"):
            run = timed(*XLNN, "train", source, "--target", "y", "--effort", effort, repeats=1)
            line(
                f"{rows:,}",
                Path(source).suffix,
                effort,
                run.seconds,
                round(1e6 * run.seconds / rows),
                round(run.megabytes),
            )


def commands() -> None:
    jobs = {
        name: (name, "work.xlsx")
        for name in ("setup", "simulate", "explore", "importance", "search", "crossvalidate", "explain", "optimize")
    }
    jobs |= {"score": ("score", "work.xlsx", "--new-data", "new.csv"), "predict": ("predict", "work.xlsx", "new.csv")}
    for to in "html", "js", "python", "pmml", "weights":
        jobs[f"export --to {to}"] = ("export", "work.xlsx", "--to", to, "--out", "exported.txt")
    jobs["export --to workbook"] = ("export", "work.xlsx", "--to", "workbook", "--out", "exported.xlsx")
    jobs["compare"] = ("compare", "two.xlsx")
    jobs["forecast"] = ("forecast", "sales.csv", "--target", "y", "--overwrite")
    jobs["train"] = ("train", "new.csv", "--target", "y", "--overwrite")
    jobs["train, three classes"] = ("train", "classes.csv", "--target", "y", "--overwrite")
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for rows in 1000, 50_000:
        trained = Path(f"trained{rows}.xlsx")
        timed(*XLNN, "train", workbook(rows), "--target", "y", "--out", trained, repeats=1)
        timed(
            *XLNN,
            "run",
            trained,
            "--model",
            "Quick",
            "--effort",
            "quick",
            "--out",
            "two.xlsx",
            "--overwrite",
            repeats=1,
        )
        new = table(rows, seed=1)
        new.to_csv("new.csv", index=False)
        new.assign(y=pd.qcut(new.y, 3, ["low", "middle", "high"])).to_csv("classes.csv", index=False)
        sales(rows).to_csv("sales.csv", index=False)
        for name, arguments in jobs.items():
            seconds[name].append(timed(*XLNN, *arguments, fresh=trained, repeats=1).seconds)
    heading("command, with its defaults", "1,000 rows, s", "50,000 rows, s")
    for name, times in seconds.items():
        line(f"`{name}`", *times)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (script, start, scale, commands)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or parts:
            parts[name]()
