"""A short tour through every library that xlnn needs. CI takes it with their lowest allowed versions too."""

import pkgutil
import sys
import zipfile
from importlib import import_module

import pytest

import xlnn
from xlnn.addin import manual
from xlnn.cli import main
from xlnn.parallel import run_fits


def test_every_module_imports():
    names = [module.name for module in pkgutil.walk_packages(xlnn.__path__, "xlnn.")]
    assert "xlnn.addin.functions" in names
    for name in names:
        if name.endswith((".lanes", ".per_record")):
            pytest.importorskip("numba")
        if name != "xlnn.__main__":
            assert import_module(name)


@pytest.mark.parametrize("method", ["--effort=quick", "--method=backprop"])
def test_a_text_file_becomes_a_workbook_that_trains_again_and_predicts(houses, tmp_path, monkeypatch, method):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    table = houses.rename(columns={"Size": "Größe"})
    table.to_csv("houses.csv", sep=";", decimal=",", encoding="cp1252", index=False)
    assert main(["train", "houses.csv", "--target=Price", method, "--out=houses.xlsx"]) == 0
    assert main(["run", "houses.xlsx"]) == main(["export", "houses.xlsx", "--to=pmml", "--out=model.pmml"]) == 0
    assert xlnn.load("houses.xlsx").predict(table).corr(table.Price) > 0.9


def test_the_estimator_is_cross_validated(houses):
    from sklearn.model_selection import cross_val_score

    estimator = xlnn.XlnnRegressor(effort="quick")
    assert cross_val_score(estimator, houses.drop(columns="Price"), houses.Price, cv=2).min() > 0.9


def test_worker_processes_give_their_results_in_order():
    assert list(run_fits(abs, [-1, -2, -3], seconds=99, workers=2)) == [1, 2, 3]


def test_the_addin_and_its_manual_are_built(tmp_path):
    assert main(["addin", "build", "--out", str(tmp_path / "xlnn.xlam")]) == 0
    with zipfile.ZipFile(tmp_path / "xlnn.xlam") as package:
        assert "xl/vbaProject.bin" in package.namelist()
    assert "<table>" in manual.manual_page()
