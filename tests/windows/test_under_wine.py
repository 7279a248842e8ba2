"""One user's story, in order: the tests share an installation, and the last one removes it."""

import json
import shutil
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import xlnn
from xlnn.addin.package import addin_bytes
from xlnn.addin.signatures import ERROR_MARK, FUNCTIONS

HOLDING = """
import subprocess, sys, win32file
held = win32file.CreateFile(sys.argv[1], win32file.GENERIC_READ, win32file.FILE_SHARE_READ, None, 3, 0, None)
sys.exit(subprocess.call(sys.argv[2:]))
"""
"""Runs a command while a file is open as Excel opens it."""
APPS = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\xlnn"


def on_windows(path):
    return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="module")
def trained(wine):
    """The workbook in which the command has trained a model of classes and one of an amount, on a CSV file."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"Größe": rng.uniform(40, 200, 120).round(1), "Town": rng.choice(["Ash", "Łódź"], 120)})
    table["Price"] = (table["Größe"] * np.where(table.Town == "Ash", 1, 2) + rng.normal(0, 3, 120)).round(2)
    table["Kind"] = np.where(table.Price > 200, "=1+1", "günstig")
    table.to_csv(wine.download / "données.csv", index=False)
    for command in (
        "train données.csv --out modèle.xlsx --target Kind --inputs Größe,Town --model Kind",
        "run modèle.xlsx --target Price --inputs Größe,Town --model NNP",
    ):
        status, said = wine.python("-m", "xlnn", *command.split(), "--effort", "quick", "--json")
        assert status == 0, said
    return wine.download / "modèle.xlsx", json.loads(said)


def test_the_zip_installs_the_addin_that_any_system_builds(wine):
    assert wine.addin.read_bytes() == addin_bytes()
    assert "Remove xlnn.cmd" in wine.run("wine", "reg", "query", APPS)[1]


def test_the_command_trains(trained):
    assert trained[1]["scores"]["test"]["r2"] > 0.95


def test_every_function_answers_through_xlwings_dll_and_lets_go_of_its_cell(wine, trained):
    book = openpyxl.load_workbook(trained[0], data_only=True)
    sheets = {
        sheet.title: [[float(cell) if type(cell) is int else cell for cell in row] for row in sheet.values]
        for sheet in book
    }
    names = {name: defined.value for name, defined in book.defined_names.items()}
    names |= {f"{sheet.title}!{name}": each.value for sheet in book for name, each in sheet.defined_names.items()}
    rows, x = [[100.0, "Ash"], [150.0, "Łódź"]], [[value] for value in np.linspace(-3, 3, 80).tolist()]
    calls = [
        ["NN_PREDICT", rows, None],
        ["NN_INTERVAL", rows, 0.8, "NNP"],
        ["NN_EXPLAIN", rows, None],
        ["NN_SCORE", "RMSE", "test", None],
        ["NN_IMPORTANCE", None],
        ["NN_FIT", [[value**2] for (value,) in x], x, 2.0, "quick"],
        ["NN_FORECAST", 41.0, [[2.0 * at] for at in range(1, 41)], [[1.0 * at] for at in range(1, 41)], 1.0, 1.0],
        ["NN_PROBABILITY", rows, "=1+1", "Kind"],
        ["NN_PREDICT", rows, "Kind"],
        ["NN_PREDICT", rows, "Other"],
        ["NN_PREDICT", [[1.0, 2.0, 3.0]], None],
    ]
    assert {name for name, *_ in calls} == {function.name for function in FUNCTIONS}
    (wine.download / "request.json").write_text(json.dumps({"sheets": sheets, "names": names, "calls": calls}))
    status, said = wine.python(on_windows(Path(__file__).with_name("com_excel.py")), "request.json", "answer.json")
    assert status == 0, said
    answer = json.loads((wine.download / "answer.json").read_text())
    predicted, bounds, explained, rmse, ranking, fitted, ahead, chances, kinds, *errors = answer["results"]
    model, frame = xlnn.load(trained[0], "NNP"), pd.DataFrame(rows, columns=["Größe", "Town"])
    np.testing.assert_allclose(np.ravel(predicted), model.predict(frame), rtol=1e-9)
    np.testing.assert_allclose(bounds, model.interval(frame, 0.8), rtol=1e-9)
    np.testing.assert_allclose(np.sum(explained, axis=1), model.predict(frame), rtol=1e-9)
    assert rmse == pytest.approx(trained[1]["scores"]["test"]["rmse"])
    assert {name for name, _ in ranking} == {"Größe", "Town"}
    assert fitted == pytest.approx(4, abs=0.1)
    assert ahead == pytest.approx(82, abs=1)
    np.testing.assert_allclose(np.ravel(chances), xlnn.load(trained[0], "Kind").probabilities(frame)["=1+1"], rtol=1e-9)
    assert kinds == [["günstig"], ["=1+1"]]
    assert errors == [f"{ERROR_MARK}2023", f"{ERROR_MARK}2015"]
    assert answer["held"] == [0] * len(calls)


def test_worker_processes_and_the_compiled_loop_run(wine, trained):
    program = (
        "import os; from xlnn.parallel import run_fits; from xlnn.cli import main\n"
        "assert os.getpid() not in set(run_fits(lambda _: os.getpid(), [1, 2], seconds=99, workers=2))\n"
        "assert not main('train données.csv --target Kind --method backprop --epochs 3 --out back.xlsx'.split())"
    )
    status, said = wine.python("-c", program)
    assert status == 0, said
    assert list((wine.installed / "python/Lib/site-packages/xlnn/network/__pycache__").glob("per_record._sweep*.nbi"))


def test_a_workbook_that_excel_has_open_is_left_alone(wine, trained):
    before = trained[0].read_bytes()
    command = [on_windows(wine.installed / "python/python.exe"), "-m", "xlnn", "run", "modèle.xlsx"]
    status, said = wine.python("-c", HOLDING, "modèle.xlsx", *command)
    assert (status, "Close it" in said, "Traceback" in said) == (2, True, False), said
    assert trained[0].read_bytes() == before


def test_check_gets_as_far_as_the_excel_that_is_not_here(wine):
    status, said = wine.double_click("Check xlnn.cmd")
    assert (status, "Excel could not start" in said) == (2, True), said
    report = (wine.home / "xlnn check.txt").read_text("utf-8")
    assert r"ok  ~\AppData\Local\Programs\xlnn\python\python.exe imports xlnn." in report
    assert "pywin32 " in report
    assert "Zoë" not in report


def test_installing_again_replaces_everything(wine):
    (old := wine.installed / "python/Lib/site-packages/xlnn/of_an_old_release.py").touch()
    wine.addin.write_bytes(b"an old release")
    status, said = wine.double_click("Install xlnn.cmd")
    assert status == 0, said
    assert (old.exists(), list(wine.installed.parent.iterdir())) == (False, [wine.installed])
    assert wine.addin.read_bytes() == addin_bytes()


def test_remove_waits_for_excel_to_close_and_then_leaves_nothing(wine):
    status, said = wine.python("-c", HOLDING, on_windows(wine.addin), "cmd", "/c", "Remove xlnn.cmd")
    assert (status, "Close Excel" in said) == (1, True), said
    assert wine.addin.exists()
    assert (wine.installed / "python/python.exe").exists()
    for library in "scipy", "pandas", "numba":  # Wine's rmdir would take a minute over these.
        shutil.rmtree(wine.installed / "python/Lib/site-packages" / library)
    status, said = wine.double_click("Remove xlnn.cmd")
    assert status == 0, said
    assert [path for path in (wine.installed, wine.addin, wine.home / ".xlnn") if path.exists()] == []
    assert wine.run("wine", "reg", "query", APPS)[0] != 0
