import json
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from support.scored import assert_libreoffice_agrees, find, fit_line, retyped, right_of, save, saved_values, under
from support.tools import convert, schema_errors

import xlnn
from xlnn.analysis import frames
from xlnn.analysis.new_scores import score_new_rows
from xlnn.analysis.new_verdict import judge
from xlnn.reading.table import frame_table
from xlnn.report.render.parts import Rendering
from xlnn.report.results.output import output_sheet
from xlnn.report.results.scores import score_sheets, vacant_score_sheet
from xlnn.report.results.train_log import train_log_sheet

LINE = {"method": "levenberg_marquardt", "hidden": 0, "epochs": 10}


def customers(names=("No", "Yes"), rows=300, seed=0, signal=2.0, shift=0.0):
    """The later classes go with a higher Age. A `shift` below 0 makes them rare."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["Age", "Calls"])
    scores = np.outer(signal * frame.Age + shift, range(len(names))) + rng.gumbel(size=(rows, len(names)))
    return frame.assign(Left=np.array(names, object)[scores.argmax(axis=1)]).infer_objects()


def fit_classes(frame, **given):
    return fit_line(frame, **{"target": "Left"} | LINE | given)


def truth(fitted, partition):
    classes, (actual, predicted) = fitted.dataset.classes, fitted.actual_and_predicted(partition)
    return classes.likeliest(actual), classes.probabilities(predicted), fitted.dataset.part(partition).weight


def matrix_of(sheet, size):
    corner = find(sheet, "Confusion matrix")[0]
    return np.array([[corner.offset(2 + row, 1 + at).value for at in range(size)] for row in range(size)])


def assert_follows(sheet, fitted, partition, at, cut_off):
    """The sheet is that of the class at position `at` and this cut-off."""
    actual, probabilities, weight = truth(fitted, partition)
    chosen, weighted = np.where(probabilities[:, at] > cut_off, at, 1 - at), {"sample_weight": weight}
    assert matrix_of(sheet, 2) == pytest.approx(metrics.confusion_matrix(actual, chosen, **weighted))
    shares = metrics.precision_recall_fscore_support(actual, chosen, pos_label=at, average="binary", **weighted)[:3]
    expected = [metrics.accuracy_score(actual, chosen, **weighted), *shares]
    shown = [right_of(sheet, label).value for label in ("Accuracy", "Precision", "Recall", "F1")]
    assert shown == pytest.approx(expected, rel=1e-9)
    false_alarms, found, _ = metrics.roc_curve(actual == at, probabilities[:, at], **weighted)
    drawn = under(sheet, "Found drawn"), under(sheet, "False alarms drawn")
    assert drawn[0] == pytest.approx(np.interp(np.add(*drawn), found + false_alarms, found))
    assert right_of(sheet, "Share found").value == pytest.approx(shares[1])
    return chosen


@pytest.mark.parametrize("names", [('+a*,"b"', ">1"), (0, 1), (False, True)])
def test_two_classes_follow_the_class_the_cut_off_and_the_costs(names, tmp_path):
    frame = customers(names).assign(W=np.random.default_rng(1).uniform(0.5, 3, 300))
    fitted = fit_classes(frame, **({"weight": "W"} if names[0] is not False else {"ignore": "W"}))
    classes, path = fitted.dataset.classes, save(score_sheets(fitted), tmp_path / "book.xlsx")
    assert_libreoffice_agrees(path)
    other = 1 - classes.of_interest
    typed = {
        "training": {"Cut-off": 0.25},
        "validation": {"Class of interest": classes.names[other], "Cost of a miss": 9, "Cost of a false alarm": 1},
        "test": {"Class of interest": classes.names[other], "Cut-off": 0.8, "Cost of a miss": 9},
    }
    changes = {(f"NNP_{name.title()}Score", key): value for name in typed for key, value in typed[name].items()}
    book = retyped(path, changes)
    heading = "Predicted class" if classes.is_number else "Prediction: Left"
    for partition, at, cut_off in [("training", 1 - other, 0.25), ("validation", other, 0.1), ("test", other, 0.8)]:
        sheet = book[f"NNP_{partition.title()}Score"]
        chosen = assert_follows(sheet, fitted, partition, at, cut_off)
        assert under(sheet, heading) == [classes.values[position] for position in chosen]
    counts = matrix_of(book["NNP_ValidationScore"], 2)
    cost = 9 * counts[other, 1 - other] + counts[1 - other, other]
    assert right_of(book["NNP_ValidationScore"], "Cost of all mistakes").value == pytest.approx(cost)
    assert not right_of(book["NNP_TestScore"], "Cost of all mistakes").value


def test_without_details_the_matrix_still_follows(tmp_path):
    fitted = fit_classes(customers(), test_detailed=False)
    path = save(score_sheets(fitted), tmp_path / "book.xlsx")
    assert schema_errors(path) == []
    sheet = retyped(path, {("NNP_TestScore", "Cut-off"): 0.123})["NNP_TestScore"]
    assert not find(sheet, "Record ID")
    assert_follows(sheet, fitted, "test", 1, 0.123)


def test_many_classes_are_scored_and_any_can_be_charted(tmp_path):
    fitted = fit_classes(customers(("a", "b", "c", "d"), signal=1))
    path = save(score_sheets(fitted), tmp_path / "book.xlsx")
    sheet = retyped(path, {("NNP_TrainingScore", "Class of interest"): "B"})["NNP_TrainingScore"]
    actual, probabilities, _ = truth(fitted, "training")
    assert (matrix_of(sheet, 4) == metrics.confusion_matrix(actual, probabilities.argmax(axis=1))).all()
    assert right_of(sheet, "Log loss").value == pytest.approx(metrics.log_loss(actual, probabilities))
    assert under(sheet, "Probability: c") == pytest.approx(probabilities[:, 2])
    shares, means = calibration_curve(actual == 1, probabilities[:, 1], n_bins=10, strategy="quantile")
    assert under(sheet, "Actual share drawn") == pytest.approx(shares)
    assert under(sheet, "Mean probability drawn") == pytest.approx(means)
    assert (frames.confusion_frame(fitted, "training").to_numpy() == matrix_of(sheet, 4)).all()
    assert frames.by_class_frame(fitted, "training").auc.mean() == pytest.approx(right_of(sheet, "AUC").value)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("names", [("No", "Yes"), ("a", "b", "c")])
def test_a_partition_of_one_row_or_one_class_shows_no_error(names, tmp_path):
    frame = customers(names, 60).sort_values("Left", ignore_index=True).assign(Part=list("svvv" + "t" * 56))
    fitted = fit_classes(frame, partition_column="Part")
    sheets = [output_sheet(fitted, [], {})[0], train_log_sheet(fitted), *score_sheets(fitted)]
    book, _ = assert_libreoffice_agrees(save(sheets, tmp_path / "book.xlsx"))
    assert right_of(book["NNP_TestScore"], "AUC").value == "n/a"
    assert not [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "e"]


@pytest.mark.parametrize("names", [("No", "Yes"), (0, 1)])
def test_named_cells_stay_put_and_zero_and_one_keep_those_of_an_amount(names):
    fitted = fit_classes(customers(names))
    cells = Rendering(score_sheets(fitted)).names
    assert cells.get("NNP_Test_RMSE") == ("NNP_TestScore!$B$9" if names[0] == 0 else None)
    for part in ("summary", "detailed", "lift_charts"):
        settings = replace(fitted.settings, **{f"test_{part}": False})
        assert Rendering(score_sheets(replace(fitted, settings=settings))).names == cells
    vacant = Rendering([vacant_score_sheet("NNP", "test", ["Left"], "No rows.", fitted.dataset.classes)]).names
    assert "NNP_Test_LogLoss" in vacant
    assert vacant == {name: cell for name, cell in cells.items() if "_Test_" in name}


def test_what_was_typed_stays_through_the_next_training(tmp_path):
    book = tmp_path / "book.xlsx"
    customers().to_excel(book, index=False)
    figures = xlnn.run_job("train", book, target="Left", simulate_rows=0, **LINE).figures
    edited = openpyxl.load_workbook(book)
    for label, value in {"Class of interest": "No", "Cut-off": 0.3}.items():
        right_of(edited["NNP_TestScore"], label).value = value
    edited.save(book)
    xlnn.run_job("run", book)
    fitted, fresh = fit_classes(customers()), saved_values(convert(book))
    assert not [name for name in fresh.sheetnames if "kept" in name or "Lift" in name]
    assert_follows(fresh["NNP_TestScore"], fitted, "test", 0, 0.3)
    assert json.loads(json.dumps(figures["scores"]["test"])) == pytest.approx(
        frames.scores_frame(fitted).loc["test"].to_dict()
    )


def test_the_verdict_sets_accuracy_beside_guessing_and_logistic_regression():
    fitted = fit_classes(customers())
    actual, probabilities, _ = truth(fitted, "test")
    verdict = output_sheet(fitted, [], {})[1][0]
    assert f"right about Left {np.mean(actual == probabilities.argmax(axis=1)):.1%} of the time, against" in verdict
    assert "about the same error as logistic regression" in verdict
    assert "no better than always guessing" in output_sheet(fit_classes(customers(signal=0)), [], {})[1][0]


@pytest.mark.parametrize("names", [("No", "Yes"), (0, 1), ("Yes", "No")])
def test_with_a_rare_class_the_verdict_says_what_is_found(names):
    fitted = fit_classes(customers(names, 3000, signal=1.2, shift=-4.5))
    sheet, (verdict, *_) = output_sheet(fitted, [], {})
    actual, probabilities, _ = truth(fitted, "test")
    rare = fitted.dataset.classes.position(names[1])
    top = np.argsort(-probabilities[:, rare])[: len(actual) // 10]
    found = np.sum(actual[top] == rare) / np.sum(actual == rare)
    assert sheet.blocks[0].text.endswith(f'{found:.0%} of the {np.sum(actual == rare)} whose Left is "{names[1]}".')
    assert "Accuracy says little here" in verdict
    assert "type a lower cut-off" in verdict


def test_over_time_the_summary_charts_the_share_of_the_class(tmp_path):
    frame = customers(rows=240).assign(Day=pd.date_range("2020-01-01", periods=240))
    sheet = saved_values(save([output_sheet(fit_classes(frame, time="Day"), [], {})[0]], tmp_path / "book.xlsx")).active
    assert under(sheet, "Actual") == pytest.approx((frame.Left == "Yes").to_numpy().reshape(24, 10).mean(axis=1))


def test_new_rows_get_classes_and_a_verdict():
    fitted = fit_classes(customers(rows=1000))

    def judged(frame):
        new = score_new_rows(fitted.model, frame_table(frame), fitted.settings)
        verdict = judge(fitted.model, new, fitted.settings)
        return frames.new_score_frame(new, fitted.model.targets, fitted.settings), verdict

    assert all(judged(customers(seed=seed, rows=[8, 300][seed % 2]))[1].holds for seed in range(1, 21))
    scored, verdict = judged(customers(seed=1, signal=0))
    assert list(scored) == ["Prediction: Left", "Probability: No", "Probability: Yes", "Note"]
    assert ((scored["Probability: Yes"] > 0.5) == (scored["Prediction: Left"] == "Yes")).all()
    assert (verdict.holds, verdict.targets["Left"]["worse"]) == (False, ["accuracy", "log_loss"])

    frame = customers(seed=1)
    frame.loc[:29, "Left"], frame.loc[30, "Left"] = "Moved", None
    scored, verdict = judged(frame)
    assert (verdict.holds, verdict.targets["Left"]["new"]["rows"]) == (False, 269)
    assert '30 rows with a class that the model never saw: "Moved"' in str(verdict)
    assert 'never saw the class "Moved"' in scored.Note[0]
    assert judged(frame[:30])[1].sentences[0].startswith("The model knows none of these classes")
    assert judged(frame.drop(columns="Left"))[1].holds is None

    scored, verdict = judged(frame.replace({"Moved": "?"}))
    assert (verdict.holds, verdict.targets["Left"]["new"]["rows"], scored.Note[0]) == (True, 269, "")
    verdict = judged(customers(seed=1, signal=0).replace({"Left": {"No": None}}))[1]
    assert verdict.holds is None
    assert verdict.sentences[0].startswith('Every actual class here is "Yes"')
