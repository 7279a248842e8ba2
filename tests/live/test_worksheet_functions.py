import inspect
from datetime import datetime

import numpy as np
import pytest
import xlsxwriter
from support.live_user import BARE, QUICK, beside, open_book, press, write_sales
from support.udf_server import serve

from xlnn.addin import functions, models
from xlnn.addin.signatures import FUNCTIONS
from xlnn.data.new_rows import read_rows
from xlnn.hosts.file import FileHost
from xlnn.hosts.live import LiveHost
from xlnn.jobs.on_files import run_on_file
from xlnn.jobs.workspace.source import table_in_book
from xlnn.jobs.workspace.stored_models import stored_model
from xlnn.limits import SHEET_ROWS
from xlnn.report.stored.sheet import stored_sheet
from xlnn.training import fit

NA, VALUE, REF, NUM = (("#N/A",), ("#VALUE!",), ("#REF!",), ("#NUM!",))
ERROR_CELL = -2146826246


def train(path, **settings):
    return run_on_file("train", path, {"sheet": "Our data", "target": "Price", **QUICK, **BARE, **settings})[1]


def in_python(path, model=None):
    """The stored model, and the new rows of the saved file as it takes them."""
    host = FileHost(path, path)
    stored = stored_model(host, model)
    return stored, read_rows(stored.coding, table_in_book(host, "New", None)).x


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    path = write_sales(tmp_path_factory.mktemp("trained") / "sales.xlsx")
    return path, train(path)


@pytest.fixture
def call(calc, monkeypatch):
    for cache in "_models", "_fits", "_rankings", "_unnamed":
        monkeypatch.setattr(models, cache, models.Recent(4))
    return serve(monkeypatch, calc.imitates)


@pytest.fixture
def new(calc, trained):
    return open_book(calc, trained[0]).sheets["New"]


def test_the_declared_arguments_are_the_real_ones():
    for declared in FUNCTIONS:
        _, *real = inspect.signature(getattr(functions, declared.name)).parameters.values()
        assert [(p.name, p.default is None) for p in real] == [(a.name, a.optional) for a in declared.arguments]


def test_predictions_line_up_with_their_rows(call, new, trained):
    model, x = in_python(trained[0])
    expected, cell = model.predict(x), new["H1"]
    np.testing.assert_allclose(call(cell, "NN_PREDICT", new["A2:E5"]), expected, rtol=1e-12)
    np.testing.assert_allclose(call(cell, "NN_PREDICT", new["A3:E3"], "nnp"), expected[1:2], rtol=1e-12)
    shuffled = tuple((*row[::-1], "Other") for row in new["A1:E5"].api.Value2)
    heading, *rows = call(cell, "NN_PREDICT", shuffled)
    assert heading == ["Prediction: Price"]
    np.testing.assert_allclose(rows, expected, rtol=1e-12)
    assert call(cell, "NN_PREDICT", new["A1:E1"]) == [heading]


def test_a_bad_row_is_an_error_in_that_row_alone(call, new):
    (good,) = new["A2:E2"].api.Value2
    rows = good, ("big", *good[1:]), (*good[:2], "Elm" * 100, *good[3:]), (None,) * 5, (ERROR_CELL, *good[1:])
    first, *bad, error, blank = call(new["H1"], "NN_PREDICT", (*rows, (None, *good[1:])))
    assert bad == [[NA]] * 3
    assert error == blank != first
    assert call(new["H1"], "NN_INTERVAL", rows)[1:4] == [[NA, NA]] * 3
    assert call(new["H1"], "NN_PREDICT", new["A2:C2"]) == [[VALUE]]
    assert call(new["H1"], "NN_PREDICT", new["A2:E2"], "Other") == [[REF]]
    assert call(new["H1"], "NN_PREDICT", new["A2:E2"], 3.0) == [[VALUE]]


def test_whole_columns_of_70_000_rows(call, new):
    rows = new["A2:E5"].api.Value2
    predicted = call(new["H1"], "NN_PREDICT", rows * 17_500 + ((None,) * 5,) * (SHEET_ROWS - 70_000))
    np.testing.assert_allclose(predicted, call(new["H1"], "NN_PREDICT", rows) * 17_500, rtol=1e-12)


def test_intervals(call, new, trained):
    model, x = in_python(trained[0])
    heading, *rows = call(new["H1"], "NN_INTERVAL", new["A1:E5"])
    assert heading == ["Lower: Price", "Upper: Price"]
    np.testing.assert_allclose(rows, np.hstack(model.interval(x, 0.9)), rtol=1e-12)
    np.testing.assert_allclose(call(new["H1"], "NN_INTERVAL", new["A2:E5"], 0.5), np.hstack(model.interval(x, 0.5)))
    assert [call(new["H1"], "NN_INTERVAL", new["A2:E2"], level) for level in (90.0, "high")] == [[[NUM]], [[VALUE]]]


def test_scores(call, new, trained):
    scores, cell = trained[1].figures["scores"], new["H1"]
    assert call(cell, "NN_SCORE", "rmse") == [[pytest.approx(scores["test"]["rmse"])]]
    assert call(cell, "NN_SCORE", "R2", " Validation", "NNP") == [[pytest.approx(scores["validation"]["r2"])]]
    assert call(cell, "NN_SCORE", "fitness") == call(cell, "NN_SCORE", "R2", "all") == [[VALUE]]
    assert call(cell, "NN_SCORE", "R2", None, "Other") == [[REF]]


def test_importance_is_the_same_before_and_after_its_sheet_is_made(calc, call, new):
    computed = call(new["H1"], "NN_IMPORTANCE")
    assert {computed[0][0], computed[1][0]} == {"Size", "Town"}
    assert sum(share for _, share in computed) == pytest.approx(1)
    assert press(calc, "importance") == []
    new.book.sheets["Our data"].delete()
    assert call(new["H1"], "NN_IMPORTANCE") == [[name, pytest.approx(share)] for name, share in computed]


def test_the_model_is_parsed_once_and_still_follows_the_sheet(calc, call, new, tmp_path):
    book, row = new.book, new["A2:E2"].api.Value2
    before = call(new["H1"], "NN_PREDICT", row)
    cell = new["H2"]
    calc.calls.clear()
    assert call(cell, "NN_PREDICT", row) == before
    assert calc.calls["evaluate"] == 2  # the stamp and, since an input is a date, the date system
    assert not calc.calls["read"]

    train(path := write_sales(tmp_path / "again.xlsx"), seed=7)
    model, x = in_python(path)
    LiveHost(book).write([stored_sheet(model, "NNP")], "New")
    assert call(cell, "NN_PREDICT", row) == [[pytest.approx(model.predict(x)[0, 0], rel=1e-12)]] != before

    scale = beside(book, "NNP_Stored", "Price", 3)
    scale.value *= 2
    assert call(cell, "NN_PREDICT", row) == [[REF]]


def test_without_a_name_the_model_is_the_one_that_the_setup_sheet_names(calc, call, tmp_path):
    train(path := write_sales(tmp_path / "two.xlsx"))
    train(path, model="Second", seed=7)
    sheet = open_book(calc, path).sheets["New"]

    def results(*model):
        return call(sheet["H1"], "NN_PREDICT", sheet["A2:E5"], *model), call(
            sheet["H1"], "NN_SCORE", "RMSE", None, *model
        )

    assert results() == results("Second") != results("NNP")
    beside(sheet.book, "NN_Setup", "model").value = "NNP"
    assert results() == results("NNP")
    beside(sheet.book, "NN_Setup", "model").value = "Third"
    assert results() == ([[REF]], [[REF]])


def test_each_workbook_has_its_own_model_and_days(calc, call, new, tmp_path):
    path = write_sales(tmp_path / "mac.xlsx", date1904=True)
    outcome = train(path, model="Only", partition="70/30", refit=False)
    other = open_book(calc, path).sheets["New"]
    model, x = in_python(path)
    assert call(new["H1"], "NN_PREDICT", new["A2:E5"]) != call(other["H1"], "NN_PREDICT", other["A2:E5"])
    for cells in "A2:E5", "A1:E5":
        np.testing.assert_allclose(call(other["H1"], "NN_PREDICT", other[cells])[-4:], model.predict(x), rtol=1e-12)
    assert call(other["H1"], "NN_SCORE", "MAD") == [[pytest.approx(outcome.figures["scores"]["validation"]["mad"])]]
    assert call(other["H1"], "NN_SCORE", "MAD", "test") == [[NA]]


def test_dates_as_levels_and_as_the_target(calc, call, tmp_path):
    with xlsxwriter.Workbook(
        path := tmp_path / "days.xlsx", {"date_1904": True, "default_date_format": "d/m/yy"}
    ) as book:
        sheet = book.add_worksheet("Our data")
        sheet.write_row(0, 0, ["Batch", "Due"])
        for row in range(1, 31):
            sheet.write_row(row, 0, [datetime(2020, 1, 1 + row % 2), datetime(2021, 3, 1 + 20 * (row % 2))])
    train(path, target="Due", categorical="Batch")
    data = open_book(calc, path).sheets["Our data"]
    np.testing.assert_allclose(call(data["H1"], "NN_PREDICT", data["A2:A3"]), data["B2:B3"].api.Value2, atol=1)


def test_scores_explanations_and_importance_of_classes(calc, call, tmp_path):
    outcome = train(path := write_sales(tmp_path / "towns.xlsx"), target="Town")
    data = open_book(calc, path).sheets["Our data"]
    cell, rows, scores = data["K1"], data["B3:G5"], outcome.figures["scores"]["test"]
    assert call(cell, "NN_SCORE", "accuracy") == [[pytest.approx(scores["accuracy"])]]
    assert call(cell, "NN_SCORE", "LogLoss", "test") == [[pytest.approx(scores["log_loss"])]]
    assert "Accuracy" in call(cell, "NN_SCORE", "RMSE")[0][0]
    assert call(cell, "NN_IMPORTANCE")[0][0] in ("Size", "Price")
    (headings, *parts), (names, *chances) = (call(cell, name, rows) for name in ("NN_EXPLAIN", "NN_PROBABILITY"))
    assert headings[::6] == [f"Base: {name}" for name in names]
    np.testing.assert_allclose(np.reshape(parts, (2, 3, 6)).sum(axis=2), chances, atol=1e-9)


def test_an_amount_has_no_probabilities(call, new):
    assert call(new["H1"], "NN_PROBABILITY", new["A2:E5"])[0][0].endswith("use NN_INTERVAL.")
    assert "RMSE" in call(new["H1"], "NN_SCORE", "AUC")[0][0]


@pytest.mark.parametrize("heading", [None, "Size", "large"])
def test_fit_learns_classes_with_or_without_headings(call, new, heading):
    x = tuple((float(value),) for value in np.linspace(-3, 3, 60))
    y = tuple(("large" if value > 0 else "small",) for (value,) in x)
    wanted, expected = ((-2.0,), (2.0,)), [["small"], ["large"]]
    if heading:
        y, x, wanted, expected = (
            ((heading,), *y),
            (("x",), *x),
            (("x",), *wanted),
            [[f"Prediction: {heading}"], *expected],
        )
    assert call(new["H1"], "NN_FIT", y, x, wanted, "quick") == expected


def test_fit_learns_a_curve_and_trains_once(call, new, monkeypatch):
    fits, fit_dataset = [], fit.fit_dataset
    monkeypatch.setattr(fit, "fit_dataset", lambda *given: fits.append(given) or fit_dataset(*given))
    x = tuple((float(value),) for value in np.linspace(-3, 3, 80))
    y, cell = tuple((value**2,) for (value,) in x), new["H1"]
    predicted = call(cell, "NN_FIT", y, x, ((0.0,), (2.0,), ("two",)), "quick")
    assert predicted == [[pytest.approx(0, abs=0.1)], [pytest.approx(4, abs=0.1)], [NA]]
    assert call(cell, "NN_FIT", y, x, 2.0, "quick") == [[pytest.approx(predicted[1][0])]]
    y_row, x_row = (tuple(zip(*column, strict=True)) for column in (y, x))
    assert call(cell, "NN_FIT", y_row, x_row, ((0.0, 2.0),), "quick") == [pytest.approx([*predicted[0], *predicted[1]])]
    assert len(fits) == 1
    headed = call(cell, "NN_FIT", (("y",), *y), (("x",), *x), (("other", "x"), (9.0, 2.0)), "quick")
    assert headed == [["Prediction: y"], pytest.approx(predicted[1])]
    assert call(cell, "NN_FIT", y[1:], x, 2.0) == [[REF]]
    assert call(cell, "NN_FIT", y, x, 2.0, "hard") == call(cell, "NN_FIT", 1.0, 1.0, 2.0) == [[VALUE]]
