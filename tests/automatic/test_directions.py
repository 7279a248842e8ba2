"""`rises` and `falls` hold for any row, even where the data say otherwise."""

import json
import runpy
import subprocess

import numpy as np
import pandas as pd
import pytest
from support.engines import lambda_results
from support.random_models import cells_of, random_rows
from support.tools import need

import xlnn
from xlnn.export import EXPORTS

NODE = """
const rows = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(rows.map((row) => require(process.argv[1]).predict(row))));
"""
SETTINGS = {
    "plain": {},
    "gaps": {},
    "skewed": {},
    "group": {"group": "Store"},
    "time": {"time": "Day"},
    "rising time": {"time": "Day", "rises": ["Up", "Flag", "Day"]},
    "time and group": {"time": "Day", "group": "Store"},
    "two outputs": {},
}


def fitted(case):
    """The truth goes against the wanted direction over parts of each range."""
    rng, count = np.random.default_rng(list(SETTINGS).index(case)), 300
    up, down, free = rng.uniform(0, 4, count), rng.lognormal(0, 1, count), rng.normal(size=count)
    flag, store, day = rng.random(count) < 0.5, rng.integers(0, 20, count), np.arange(count) * 4
    y = np.sin(2 * up) + 0.4 * up * free + np.cos(down) - 0.3 * flag * free + rng.normal(0, 0.2, count)
    frame = pd.DataFrame({"Up": up, "Down": down, "Free": free, "Flag": flag})
    settings = {"rises": ["Up", "Flag"], "falls": "Down", "effort": "quick"} | SETTINGS[case]
    if "group" in settings:
        frame["Store"], y = [f"Store {at}" for at in store], y + rng.normal(size=20)[store]
    if "time" in settings:
        frame["Day"] = pd.Timestamp("2021-01-01") + pd.to_timedelta(day, "D")
        y = y + np.sin(2 * np.pi * day / 365.25) + day / 600
    if case == "gaps":
        frame[["Up", "Down", "Free"]] = frame[["Up", "Down", "Free"]].mask(rng.random((count, 3)) < 0.1)
    targets = {"y": np.exp(y) if case == "skewed" else y} | (
        {"z": free - up + rng.normal(size=count)} if case == "two outputs" else {}
    )
    signs = dict.fromkeys(settings["rises"], 1) | {"Down": -1}
    return xlnn.fit(frame.assign(**targets), list(targets), **settings).model, signs


def sweeps(model, name, rows, steps):
    """(rows, steps, inputs): odd rows, in each of which that input grows from far below its range to far above it."""
    at = model.coding.positions[name.lower()]
    item, x = model.coding.inputs[at], random_rows(model, at, 4 * rows)
    x = x[~model.coding.refuses(x).any(axis=1)][:rows]
    shares = np.array([-30, -3, -0.5, *np.linspace(-0.1, 1.1, steps), 1.5, 4, 30])
    values = [0, 1] if item.kind == "boolean" else item.low + (item.high - item.low) * shares
    x = np.repeat(x[:, None], len(values), axis=1)
    x[:, :, at] = np.maximum(np.round(values), 100) if item.kind == "date" else values
    return x


def assert_keeps_to(sign, predicted, x):
    predicted = np.array(predicted, float).reshape(*x.shape[:2], -1)
    assert (sign * np.diff(predicted, axis=1) >= -1e-9 * (1 + np.abs(predicted[:, 1:]))).all()


@pytest.mark.parametrize("case", SETTINGS)
def test_no_row_goes_against_a_direction(case):
    model, signs = fitted(case)
    for name, sign in signs.items():
        x = sweeps(model, name, 60, 200)
        assert_keeps_to(sign, model.predict(x.reshape(-1, x.shape[2])), x)
    x = sweeps(model, "Free", 60, 20)
    moves = np.diff(model.predict(x.reshape(-1, x.shape[2]))[:, 0].reshape(x.shape[:2]))
    assert np.abs(moves).max() > 0.01


def test_the_exports_and_the_lambda_keep_to_the_directions(tmp_path):
    model, signs = fitted("time and group")
    for to in ("python", "js"):
        (tmp_path / f"model.{to}").write_text(EXPORTS[to](model), "utf-8")
    for name, sign in signs.items():
        x = sweeps(model, name, 3, 8)
        rows = cells_of(model, x.reshape(-1, x.shape[2]))
        command = [need("node"), "-e", NODE, tmp_path / "model.js"]
        found = lambda_results(model, rows, tmp_path) | {
            "python": list(map(runpy.run_path(tmp_path / "model.python")["predict"], rows)),
            "js": json.loads(subprocess.check_output(command, input=json.dumps(rows).encode())),
        }
        for predicted in found.values():
            assert_keeps_to(sign, predicted, x)
            assert np.ravel(predicted) == pytest.approx(model.predict(x.reshape(-1, x.shape[2]))[:, 0], abs=1e-8)
