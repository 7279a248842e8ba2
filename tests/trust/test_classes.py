"""From a table of classes to calibrated probabilities, by every method."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from xlnn.data.dataset import Rows
from xlnn.data.prepare import prepare
from xlnn.data.splits import dealt_folds, folds, hold_out
from xlnn.network.architecture import Architecture
from xlnn.network.backprop import backprop
from xlnn.network.gradients import deviance, errors_and_gradient
from xlnn.network.logistic import logistic
from xlnn.output_kind import Classes
from xlnn.problems import Problem
from xlnn.reading.table import frame_table
from xlnn.settings import choose
from xlnn.training.fit import fit_dataset

MANUAL = ("levenberg_marquardt", "backprop", "adam", "conjugate_gradient")


def made(rows, names=("no", "yes"), seed=0):
    """A table, and each row's true probabilities."""
    rng = np.random.default_rng(seed)
    a, b, idle = rng.normal(size=(3, rows))
    town = rng.choice(["Ayr", "Bath", "Cork"], rows)
    sums = np.column_stack([0 * a, 2 * a + (town == "Ayr"), 2 * b**2 - 2 - a])[:, : len(names)]
    true = np.exp(sums) / np.exp(sums).sum(axis=1, keepdims=True)
    drawn = (rng.random((rows, 1)) > true.cumsum(axis=1)).sum(axis=1)
    return pd.DataFrame({"a": a, "b": b, "idle": idle, "town": town, "y": np.array(names)[drawn]}), true


def prepared(frame, **settings):
    return prepare(frame_table(frame), choose({"target": "y", **settings}))


def fitted(frame, start=None, **settings):
    return fit_dataset(*prepared(frame, **settings), start)


def excess_loss(fit, true):
    """Of the validation rows: the log loss that the model has beyond the truth's."""
    rows = fit.dataset.parts["validation"]
    return np.mean(np.sum(true * np.log(true / fit.model.classes.probabilities(fit.predicted)), axis=1)[rows])


@pytest.mark.parametrize("names", [("no", "yes"), (0, 1), (False, True), ("p", "q", "r")], ids=str)
@pytest.mark.parametrize("method", ["automatic", *MANUAL])
def test_probabilities_are_near_the_truth(method, names):
    frame, true = made(1200, names)
    fit = fitted(frame, method=method, **({"effort": "quick"} if method == "automatic" else {}))
    assert fit.model.gives_classes == isinstance(names[0], str)
    assert np.allclose(fit.model.classes.probabilities(fit.predicted).sum(axis=1), 1)
    assert excess_loss(fit, true) < (0.05 if method == "automatic" else 0.12)
    assert fit.trained.log.is_log_loss


def test_the_standard_effort_stores_a_small_model_that_is_as_good():
    frame, true = made(1000, ("p", "q", "r"))
    fit = fitted(frame)
    assert fit.model.size < 8_000
    assert excess_loss(fit, true) < 0.04
    rows = fit.dataset.parts["test"]
    assert float(fit.model.facts["Accuracy"]) == pytest.approx(
        np.mean(fit.predicted[rows].argmax(axis=1) == fit.dataset.rows.label[rows]), abs=1e-5
    )


@pytest.mark.parametrize("method", ["automatic", "adam"])
def test_noise_gets_no_sure_answer(method):
    frame, _ = made(200)
    frame["y"] = np.random.default_rng(1).permutation(frame["y"])
    fit = fitted(frame, method=method)
    assert fit.model.classes.error(*fit.actual_and_predicted("validation")) < 0.74


@pytest.mark.parametrize("method", ["backprop", "levenberg_marquardt"])
def test_a_truth_table_is_learned_by_heart(method):
    frame = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": [0, 1, 1, 0]})
    exact = (
        {"learning_rate": 0.5, "patience": 0, "min_change": 0} if method == "backprop" else {"regularization": False}
    )
    fit = fitted(frame, partition="none", method=method, hidden=4, **exact)
    assert np.allclose(fit.predicted[:, 0], frame.y, atol=0.05)


def test_rules_find_a_threshold_that_holds_for_some_rows_only():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 8, (1500, 6)), columns=list("abcdef"))
    frame["y"] = np.where((frame.a > 4) & (frame.b < 3) & (frame.c > 1) | (frame.d == 7) & (frame.e > 3), "in", "out")
    fit = fitted(frame)
    tried = {row[0]: row[1] for row in fit.trained.listings[0].rows}
    assert tried["ReLU, as rules"] < 0.2 * tried["Additive"]
    assert fit.model.classes.error(*fit.actual_and_predicted("validation")) < 0.03


def test_no_held_out_class_reaches_the_model():
    frame, _ = made(300, ("p", "q", "r"))
    frame["part"] = np.where(np.arange(300) % 3, "t", "v")
    changed = frame.assign(y=frame.y.where(frame.part == "t", "p"))
    one, other = (fitted(it, partition_column="part", effort="quick") for it in (frame, changed))
    assert np.array_equal(one.predicted, other.predicted)


@pytest.mark.parametrize("method", ["automatic", "levenberg_marquardt"])
def test_weights_count(method):
    frame, _ = made(600)
    frame["w"] = np.where(frame.y == "yes", 1, 6)
    frame["a"] = frame["idle"] ** 2
    fit = fitted(frame, weight="w", method=method)
    assert fit.predicted[:, 1].mean() == pytest.approx(np.average(frame.y == "yes", weights=frame.w), abs=0.05)


@pytest.mark.parametrize("names", [("no", "yes"), ("stayed", "left"), (0, 1)], ids=str)
def test_rises_holds_for_the_class_of_interest(names):
    fit = fitted(made(300, names)[0], rises="a", falls="b", effort="quick", max_weights=300)
    classes, x = fit.model.classes, fit.dataset.x
    assert classes.values[classes.of_interest] == names[1]
    assert fit.model.size <= 300
    before, more_a, more_b = (
        classes.probabilities(fit.model.predict(x + step))[:, classes.of_interest] for step in np.eye(3, 4, -1)
    )
    assert (more_a >= before - 1e-12).all()
    assert (more_a - before).mean() > 0.1
    assert (more_b <= before + 1e-12).all()


@pytest.mark.parametrize("role", ["time", "group"])
def test_time_and_groups_are_held_out_as_for_amounts(role):
    frame, true = made(900, ("p", "q", "r"))
    frame["by"] = np.arange(900) // 15
    fit = fitted(frame, effort="quick", **{role: "by"})
    training, validation, _ = (set(frame.by[rows]) for rows in fit.dataset.parts.values())
    assert not training & validation
    assert excess_loss(fit, true) < 0.1


@pytest.mark.parametrize("names", [(0, 1), ("p", "q", "r")], ids=str)
@pytest.mark.parametrize("first", [{"method": "adam", "epochs": 2}, {"effort": "quick"}], ids=str)
def test_training_goes_on_from_a_stored_model(first, names):
    frame, _ = made(300, names)
    stored = fitted(frame, **first)
    same = fitted(frame, stored.model, start_from="stored", epochs=0)
    further = fitted(
        frame, stored.model, start_from="stored", method="conjugate_gradient", regularization=False, epochs=5
    )
    assert np.allclose(same.predicted, stored.predicted)
    losses = [it.model.classes.error(*it.actual_and_predicted("training")) for it in (stored, further)]
    assert losses[1] < losses[0]
    assert further.trained.log.errors["training"][further.trained.log.kept] == pytest.approx(losses[1])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("more", [{}, {"partition": "70/15/15"}, {"group": "shop"}], ids=str)
def test_a_rare_class_is_on_every_side(more, seed):
    frame, _ = made(300, seed=seed)
    frame["shop"] = np.arange(300) // 5
    frame.loc[5 * np.random.default_rng(seed).permutation(60)[:5], "y"] = "rare"
    dataset, _ = prepared(frame.drop(columns=[] if "group" in more else "shop"), **more)
    rows, rng = dataset.rows, np.random.default_rng(seed)
    sides = [part for part in dataset.parts.values() if len(part)]
    sides += [*hold_out(rows, 0.2, rng), *(unseen for _, unseen in folds(rows, 3, rng).pairs())]
    sides += [unseen for _, unseen in dealt_folds(300, 300, 5, rows.label).pairs()]
    for side in sides:
        assert set(rows.label[side]) == {0, 1, 2}
    assert (pd.Series(dataset.part_of_row).groupby(rows.units).nunique() == 1).all()


def test_common_classes_keep_the_rows_that_an_amount_gets():
    frame, _ = made(300)
    classes, amounts = prepared(frame)[0], prepared(frame.assign(y=np.arange(300) % 17))[0]
    assert np.array_equal(classes.part_of_row, amounts.part_of_row)


@pytest.mark.parametrize(
    ("cells", "settings", "words"),
    [
        (["yes", "no"] * 149 + ["yes", "yse"], {}, 'a class with only one row: "yse" in row 300'),
        ([f"kind {at // 2}x{at // 2 % 7}" for at in range(300)], {}, "150 classes.* the limit is 100"),
        (["yes"] * 300, {}, "only one class"),
        ([1, None] * 150, {}, "If an empty cell stands for no"),
        (["Yes", "No", "Yes", "N", "Y"] * 60, {}, "says yes and no in several ways"),
        ([*range(297), "1O", "2O", "3O"], {}, 'row 298 holds "1O", which is not a number'),
        ([1, 2, 3] * 99 + ["l", "l", "l"], {}, "which is not a number.* the role classes"),
        ([f"{at % 40} kg" for at in range(300)], {}, "which is not a number"),
        (["yes", "no"] * 150, {"output_range": "0:5"}, "no range"),
        (["p", "q", "r"] * 100, {"rises": "a"}, "need an amount or two classes"),
        (["p", "q", "r"] * 100, {"output_activation": "tanh"}, "softmax"),
    ],
)
def test_messages(cells, settings, words):
    with pytest.raises(Problem, match=words):
        fitted(made(300)[0].assign(y=cells), **settings)


def test_codes_get_a_note_and_are_classes_when_asked():
    frame, _ = made(200, (1, 2, 3))
    dataset, _ = prepared(frame)
    assert dataset.classes is None
    assert any("codes for classes" in note for note in dataset.notes)
    assert prepared(frame, categorical="y")[0].classes.values == [1, 2, 3]
    assert sorted(prepared(frame.assign(y=frame.y - 2), categorical="y")[0].classes.values) == [-1, 0, 1]
    assert not any("codes for classes" in note for note in prepared(frame.assign(y=frame.b.round(1)))[0].notes)


@pytest.mark.parametrize("names", [("left", "stayed"), (1, 0)])
@pytest.mark.parametrize("cells", [["price", "moved"], pd.to_datetime(["2024-05-01", "2024-06-09"]).tolist()])
def test_a_column_that_only_one_class_has_gives_it_away(names, cells):
    frame, _ = made(200, names)
    frame["After"], frame["Gaps"] = pd.Series(cells * 100).where(frame.y == names[0]), frame.b[::3]
    dataset, _ = prepared(frame)
    assert {"After", "Gaps"} & {item.name for item in dataset.inputs} == {"Gaps"}
    assert f'After is ignored, because it is filled in only where y is "{names[0]}"' in dataset.notes[0]
    assert "follows almost exactly from After." in prepared(frame, inputs="a,After,Gaps")[0].notes[-1]


def test_slips_in_a_class_are_one_class():
    frame, _ = made(200)
    untidy = frame.assign(y=[f" {cell.upper()}" if at % 9 == 0 else cell for at, cell in enumerate(frame.y)])
    assert np.array_equal(prepared(untidy)[0].y, prepared(frame)[0].y)


@pytest.mark.parametrize(
    ("names", "marks", "kept"),
    [
        (("No", "Yes"), ["?", "N/A", "-", "NA"], []),
        (("NO", "YES"), ["NA"], []),
        ((1, 2, 3), ["?", "-"], []),
        (("APAC", "EU"), ["NA", "?"], ["NA"]),
        (("+", "x"), ["-"], ["-"]),
    ],
)
def test_a_mark_for_an_unknown_class_is_a_gap(names, marks, kept):
    frame = made(200, names)[0].astype({"y": object})
    frame.loc[:11, "y"] = (marks * 12)[:12]
    dataset, _ = prepared(frame, categorical="y")
    assert set(dataset.classes.names) == {*map(str, names), *kept}
    assert len(dataset.y) == 188 + frame.y.isin(kept).sum()
    assert any("class is not known" in note for note in dataset.notes) == (marks != kept)


def test_a_cell_finds_its_class():
    classes = Classes(("007", "2", "Aa", "TRUE", "aa", "yes"))
    assert [classes.position(cell) for cell in (7, 2.0, "aa", True, " Yes ", "AA", "x")] == [0, 1, 4, 3, 5, -1, -1]
    assert classes.values == ["007", 2, "Aa", True, "aa", "yes"]


@pytest.mark.parametrize("count", [2, 4])
def test_logistic_regression_agrees_with_scikit_learn(count):
    rng = np.random.default_rng(count)
    x, weight = rng.normal(size=(500, 6)).astype(np.float32), rng.uniform(0.5, 1.5, 500)
    labels = (x @ rng.normal(size=(6, count)) + rng.gumbel(size=(500, count))).argmax(axis=1)
    y, split = np.eye(count)[labels][:, count == 2 :], dealt_folds(500, 500, 3)
    fit = logistic(x, y, 500, *split, np.array([2.0]), weight=weight)
    classes = Classes(tuple("abcd"[:count]), is_number=count == 2)

    def peer(rows):
        model = LogisticRegression(C=0.5, tol=1e-8).fit(x[rows], labels[rows], weight[rows] / weight.mean())
        return model.predict_proba(x)[:, count == 2 :]

    assert np.allclose(classes.predictions(x @ fit.weights + fit.bias), peer(np.arange(500)), atol=0.02)
    for seen, unseen in split.pairs():
        assert np.allclose(classes.predictions(fit.held_out[unseen]), peer(seen)[unseen], atol=0.02)


@pytest.mark.parametrize("hidden", [(), (3,)])
@pytest.mark.parametrize(("activation", "outputs"), [("sigmoid", 1), ("softmax", 3)])
def test_the_gradient_is_that_of_the_log_loss(activation, outputs, hidden):
    rng = np.random.default_rng(0)
    shape = Architecture((2, *hidden, outputs), "tanh", activation, log_loss=True)
    rows, w = Rows(rng.normal(size=(9, 2)), np.eye(3)[np.arange(9) % 3][:, :outputs]), rng.normal(size=shape.count)

    def loss(w):
        return deviance(shape, errors_and_gradient(shape, shape.network(w), rows.x, rows.y)[0], None) / 18

    numeric = [(loss(w + step) - loss(w - step)) / 2e-6 for step in 1e-6 * np.eye(len(w))]
    assert np.allclose(errors_and_gradient(shape, shape.network(w), rows.x, rows.y)[1], numeric, atol=1e-6)

    settings = replace(choose({"method": "backprop"}), momentum=0.0, error_tolerance=0.0, learning_rate=0.1)
    one = rows.take(slice(1))
    wanted = w - 0.1 * errors_and_gradient(shape, shape.network(w), one.x, one.y)[1]
    assert np.allclose(next(backprop(shape, w, one.x, one.y, settings)).weights, wanted)
