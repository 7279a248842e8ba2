from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.scored import (
    assert_libreoffice_agrees,
    drawn,
    find,
    fit_line,
    retyped,
    right_of,
    save,
    saved_values,
    under,
)
from support.tools import schema_errors

from xlnn.analysis.row_labels import row_labels
from xlnn.analysis.scores import amount_figures
from xlnn.analysis.six_sigma import Limits, six_sigma
from xlnn.data.dataset import Variable
from xlnn.output_kind import summarize
from xlnn.reading.table import frame_table
from xlnn.report.render.layout import Layout
from xlnn.report.render.parts import Rendering
from xlnn.report.results.lift import MOST_POINTS, lift_sheet
from xlnn.report.results.scores import score_sheets, vacant_score_sheet

LABELS = ("SSE", "MSE", "RMSE", "MAD", "R2")


def switched(fitted, **switches):
    return score_sheets(replace(fitted, settings=replace(fitted.settings, **switches)))


def test_summary_and_details(houses, tmp_path):
    fitted = fit_line(houses)
    sheet = saved_values(save(score_sheets(fitted), tmp_path / "book.xlsx"))["NNP_ValidationScore"]
    actual = houses.Price[np.array(under(sheet, "Record ID")) - 1].to_numpy()
    predicted = np.array(under(sheet, "Prediction: Price"))
    assert under(sheet, "Price") == pytest.approx(actual)
    assert under(sheet, "Residual") == pytest.approx(actual - predicted)
    assert [len(find(sheet, label)) for label in LABELS] == [1] * 5
    assert [right_of(sheet, label).value for label in LABELS] == pytest.approx(summarize(actual, predicted)[1:])


def test_summary_cells_stay_put_whatever_is_switched(houses):
    fitted = fit_line(houses)
    names = Rendering(score_sheets(fitted)).names
    assert names["NNP_Test_RMSE"] == "NNP_TestScore!$B$9"
    for part in ("summary", "detailed", "frequency_chart", "lift_charts"):
        assert Rendering(switched(fitted, **{f"test_{part}": False})).names == names
    vacant = Rendering([vacant_score_sheet("NNP", "test", ["Price"], "No rows.")]).names
    assert vacant == {name: cell for name, cell in names.items() if "_Test_" in name}


def test_switches_leave_out_their_parts(houses, tmp_path):
    off = ["training_summary", "training_detailed", "training_frequency_chart", "test_lift_charts"]
    off += ["validation_detailed", "test_frequency_chart", "test_summary"]
    book = saved_values(save(switched(fit_line(houses), **dict.fromkeys(off, False)), tmp_path / "book.xlsx"))
    assert book.sheetnames == [
        "NNP_ValidationScore",
        "NNP_TestScore",
        "NNP_TrainingLiftChart",
        "NNP_ValidationLiftChart",
    ]
    assert not find(book["NNP_ValidationScore"], "Record ID")
    assert sum(drawn(book["NNP_ValidationScore"])[1]) == pytest.approx(1)
    assert not find(book["NNP_TestScore"], "Show")
    assert right_of(book["NNP_TestScore"], "RMSE").value == "n/a"


def test_several_targets_are_scored_charted_and_valid(houses, tmp_path):
    frame = houses.assign(**{'=Rent "50%*"': houses.Price / 20 + houses.Garage})
    fitted = fit_line(frame, target=["Price", '=Rent "50%*"'], lower_limit=100, upper_limit=900, process_target=250)
    sheets = score_sheets(fitted)
    assert Rendering(sheets).names["NNP_Test_RMSE_2"] == "NNP_TestScore!$C$9"
    path = save(sheets, tmp_path / "book.xlsx")
    assert schema_errors(path) == []
    book, formulas = assert_libreoffice_agrees(path)
    assert formulas > 1000
    assert len(find(book["NNP_TestScore"], "Show")) == 2
    assert len(under(book["NNP_TestScore"], 'Residual: =Rent "50%*"')) == 48
    assert find(book["NNP_TestLiftChart"], 'Deciles of =Rent "50%*"')


def test_chart_and_six_sigma_follow_what_the_user_types(houses, tmp_path):
    fitted = fit_line(houses)
    typed = {
        "training": {"Show": "Predicted", "Chart": "Cumulative", "Lower limit": 100, "Upper limit": 400},
        "validation": {"Show": "Actual", "Chart": "Reverse cumulative", "Upper limit": 350, "Process target": 200},
        "test": {"Lower limit": 400, "Upper limit": 100},
    }
    changes = {(f"NNP_{name.title()}Score", key): value for name in typed for key, value in typed[name].items()}
    book = retyped(save(score_sheets(fitted), tmp_path / "book.xlsx"), changes)

    edges, first, second = drawn(book["NNP_TrainingScore"])
    assert first == pytest.approx([(fitted.actual_and_predicted("training")[1] < edge).mean() for edge in edges])
    assert not any(second)
    edges, first, _ = drawn(book["NNP_ValidationScore"])
    assert first == pytest.approx([(fitted.actual_and_predicted("validation")[0] >= edge).mean() for edge in edges])
    for name, cells in typed.items():
        actual = fitted.actual_and_predicted(name)[0]
        limits = Limits(*map(cells.get, ("Lower limit", "Upper limit", "Process target")))
        for label, value in six_sigma(actual.mean(), actual.std(ddof=1), limits).items():
            shown = right_of(book[f"NNP_{name.title()}Score"], label).value
            assert shown == ("n/a" if np.isnan(value) else pytest.approx(value)), (name, label)
    assert right_of(book["NNP_TrainingScore"], "Cpk").value > 0


@pytest.mark.filterwarnings("error")
def test_one_row_and_constant_values_show_no_error(tmp_path):
    frame = pd.DataFrame({"x": np.arange(9.0) ** 2, "Price": [1, 2, 4, 3, 6, 0, 0, 0, 5], "Part": list("tttttvvvs")})
    sheets = score_sheets(fit_line(frame, partition_column="Part", lower_limit=-1e4, upper_limit=-1e3))
    book, _ = assert_libreoffice_agrees(save(sheets, tmp_path / "book.xlsx"))
    assert right_of(book["NNP_TestScore"], "R2").value == right_of(book["NNP_ValidationScore"], "R2").value == "n/a"
    assert find(book["NNP_ValidationLiftChart"], "The mean of Price is zero, so its lift is undefined.")
    assert not [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "e"]


def test_lift_charts_are_thinned_but_their_figures_use_every_row(tmp_path):
    rng = np.random.default_rng(0)
    actual = rng.gamma(2, size=(5000, 1))
    predicted = actual + rng.normal(size=(5000, 1))
    made = lift_sheet("NNP", "test", ["y"], actual, predicted)
    charts = [placed.chart for placed in Rendering([made]).layouts[0].charts]
    assert [[series.name for series in chart.series] for chart in charts] == [["Model", "Random", "Optimum"]] * 4
    sheet = saved_values(save([made], tmp_path / "book.xlsx")).active
    gain = under(sheet, "Gain (model)")
    assert (len(gain), gain[-1]) == (MOST_POINTS, pytest.approx(actual.mean()))
    assert right_of(sheet, "AOC (model)").value == pytest.approx(5000**2 * np.var(actual - predicted) / 2)


def test_a_level_that_no_training_row_has_is_noted_on_its_row(houses, tmp_path):
    frame = houses.assign(Part=np.where(houses.index < 200, "t", "v"))
    frame.loc[201, "Town"] = "Dale"
    book = saved_values(save(score_sheets(fit_line(frame, partition_column="Part")), tmp_path / "book.xlsx"))
    assert under(book["NNP_ValidationScore"], "Note") == [
        None,
        'No training row has Town "Dale", so the average level is used.',
    ]
    assert not find(book["NNP_TrainingScore"], "Note")


def test_percentage_errors_leave_out_zeros_and_count_weights():
    actual, predicted = np.array([100.0, -50, 0, 0, 20]), np.array([109.0, -60, 0, 3, 20])
    figures = amount_figures(Variable("y"), actual, predicted, np.array([2.0, 1, 1, 1, 1]))
    assert [figures[key] for key in ("mape", "bias", "within_10")] == pytest.approx([0.38 / 4, -11 / 6, 4 / 6])
    assert np.isnan(amount_figures(Variable("y"), actual[2:4], predicted[2:4])["mape"])
    assert np.isnan(amount_figures(Variable("y", "date"), actual, predicted)["within_10"])


def test_the_first_prediction_is_on_the_first_screen_and_six_sigma_waits_for_a_limit(houses, tmp_path):
    sheet = saved_values(save(score_sheets(fit_line(houses)), tmp_path / "book.xlsx"))["NNP_TestScore"]
    layouts = [Layout(score_sheets(fit_line(houses, **limit))[2]) for limit in ({}, {"upper_limit": 400})]
    assert find(sheet, "Record ID")[0].row - len(layouts[0].hidden_rows()) < 26
    assert find(sheet, "Value at risk, 95%")[0].row - 1 in layouts[0].hidden_rows()
    assert not right_of(sheet, "Cpk").value
    assert not layouts[1].hidden_rows()


def test_details_show_the_rows_own_name_id_and_time(houses, tmp_path):
    count = np.arange(len(houses))
    frame = houses.assign(
        Row=count + 1,
        Owner=[f"=owner {number}" for number in count],
        Tax=houses.Price / 7,
        ParcelID=10**12 + 7 * count,
        Sold=pd.date_range("2020-01-01", periods=len(houses)),
    )
    frame.loc[::9, "Price"] = np.nan
    fitted = fit_line(frame, ignore="Tax")
    labels = row_labels(frame_table(frame), fitted.dataset, fitted.settings)
    assert [label.heading for label in labels] == ["Owner", "ParcelID", "Sold"]
    sheet = saved_values(save(score_sheets(fitted, labels=labels), tmp_path / "book.xlsx"))["NNP_TestScore"]
    rows = frame.iloc[np.array(under(sheet, "Record ID")) - 1]
    assert [under(sheet, label.heading) for label in labels] == [rows[label.heading].tolist() for label in labels]
