import numpy as np
import pytest
from support.live_user import BARE, QUICK, open_book, press, write_sales
from support.udf_server import serve

import xlnn


@pytest.fixture
def path(tmp_path):
    path = write_sales(tmp_path / "sales.xlsx")
    xlnn.train(path, "Price", sheet="Our data", model="Line", hidden=0, refit=False, **BARE)
    xlnn.train(path, "Price", model="NNP", new_data="New", answers=1, fixed="Size=100", **QUICK, **BARE)
    return path


def test_the_function_spills_what_the_command_gives(calc, monkeypatch, path, tmp_path):
    expected = xlnn.run_job("explain", path, tmp_path / "copy.xlsx").figures["contributions"]
    sheet, call = open_book(calc, path).sheets["New"], serve(monkeypatch, calc.imitates)
    headings, *rows = call(sheet["H1"], "NN_EXPLAIN", sheet["A1:E3"].api.Value2)
    assert headings == list(expected[0])
    np.testing.assert_allclose(rows, [list(row.values()) for row in expected[:2]], rtol=1e-9)
    calc.calls.clear()
    assert call(sheet["H2"], "NN_EXPLAIN", sheet["A3:E3"].api.Value2) == rows[1:]
    assert calc.calls["read"] <= 1


def test_the_buttons_say_what_the_commands_say(calc, path, tmp_path):
    jobs = {"explain": "A9", "optimize": "A5", "compare": "A5"}
    said = {job: xlnn.run_job(job, path, tmp_path / f"{job}.xlsx").summary[0] for job in jobs}
    book = open_book(calc, path)
    for job, cell in jobs.items():
        assert press(calc, job) == []
        assert book.sheets[f"NNP_{job.title()}"][cell].value == said[job]
