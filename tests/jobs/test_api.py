import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sklearn import metrics

import xlnn


@pytest.fixture
def fit(houses):
    return xlnn.fit(houses, target="Price", hidden=4)


def test_predictions_match_by_name_and_keep_the_index(fit, houses):
    shuffled = houses.sample(frac=1, random_state=0)[["Garage", "Town", "Age", "Size"]].assign(Extra="x")
    pd.testing.assert_series_equal(fit.predict(shuffled).sort_index(), fit.predict(houses))
    pd.testing.assert_series_equal(pickle.loads(pickle.dumps(fit)).predict(houses), fit.predict(houses))
    assert fit.predict(houses.head(0)).empty


def test_an_unknown_level_spoils_its_own_row_alone(fit, houses):
    new = houses.head(3).assign(Town=["Ash", "Green", "Cedar"])
    with pytest.warns(xlnn.Notice, match="1 of 3 rows.*Row 1: .*Green"):
        assert fit.predict(new).isna().tolist() == [False, True, False]
    assert "Green" in fit.score(new).Note[1]
    assert fit.interval(new).isna().all(axis=1).tolist() == [False, True, False]


def test_a_higher_level_gives_wider_intervals(fit, houses):
    narrow, wide = (fit.interval(houses, level).to_numpy() for level in (0.5, 0.95))
    assert (np.diff([wide[:, 0], narrow[:, 0], fit.predict(houses), narrow[:, 1], wide[:, 1]], axis=0) > 0).all()


def test_the_tables_agree_with_each_other(fit):
    held = fit.details.query("Partition == 'validation'")
    mse = ((held.Price - held["Prediction: Price"]) ** 2).mean()
    assert fit.scores.mse["validation"] == pytest.approx(mse)
    assert np.isclose(fit.log.validation, mse).any()
    assert fit.deciles().Rows.sum() == len(held) == fit.lift().index.max()
    assert fit.statistics().Actual["Mean"] == pytest.approx(held.Price.mean())
    assert set(fit.importance().table.Input[:2]) == {"Size", "Town"}
    simulated = fit.simulate(simulate_rows=50, bounds={"size": (60, 80)}, expression="[@Price]/[@Size]")
    assert simulated.Size.between(60, 80).all()
    np.testing.assert_allclose(simulated.Expression, fit.predict(simulated) / simulated.Size)


def test_every_result_shows_as_one_short_line(fit, houses, tmp_path):
    small = {"hidden": 1, "epochs": 2}
    results = [
        fit,
        fit.importance(shuffles=2),
        fit.save(tmp_path / "book.xlsx"),
        xlnn.run_job("explore", tmp_path / "book.xlsx"),
        xlnn.explore(houses),
        xlnn.search(houses, "Price", max_hidden=1, search_runs=1, epochs=2),
        xlnn.subsets(houses, "Price", subset_runs=1, **small),
        xlnn.crossvalidate(houses, "Price", folds=2, learning_curve=False, **small),
    ]
    for result in results:
        assert re.fullmatch(r"<xlnn .{10,300}>", repr(result))
    assert re.match(r"\d+\.\d+", xlnn.__version__)


def test_several_targets(houses):
    fit = xlnn.fit(houses.assign(Tax=houses.Size * 2 + houses.Garage * 30), ["Price", "Tax"], effort="quick")
    assert list(fit.predict(houses)) == ["Price", "Tax"]
    assert (fit.scores.r2.xs("test", level="partition") > 0.9).all()


def test_training_goes_on_from_a_model(fit, houses):
    again = xlnn.fit(houses, "Price", start_from=fit, epochs=0)
    np.testing.assert_allclose(again.predict(houses), fit.predict(houses))


@pytest.mark.parametrize("chosen", [{"effort": "quick"}, {"effort": "standard"}, {"method": "adam", "epochs": 5}])
def test_held_out_rows_never_change_the_model(houses, chosen):
    first = xlnn.fit(houses, "Price", **chosen)
    held = first.details.query("Partition != 'training'").index - 1
    changed = houses.copy()
    changed.loc[held, ["Size", "Age", "Price"]] = np.random.default_rng(0).normal(500, 300, (len(held), 3))
    changed.loc[held[:9], "Town"] = "Aaa"
    pd.testing.assert_frame_equal(xlnn.fit(changed, "Price", **chosen).interval(houses), first.interval(houses))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda frame: xlnn.fit(frame.to_numpy(), "Price"), "DataFrame"),
        (lambda frame: xlnn.fit(frame.drop(columns="Price"), frame.Price), "XlnnRegressor"),
        (lambda frame: xlnn.fit(frame.to_numpy(), frame.Price.to_numpy()), "XlnnRegressor"),
        (lambda frame: xlnn.crossvalidate(frame, list(frame.Price)), "a column's name"),
        (lambda frame: xlnn.run_job("fly", "nowhere.xlsx"), "train, setup"),
        (lambda frame: xlnn.fit(frame, "Price", sheet="Data"), "for workbooks"),
        (lambda frame: xlnn.fit(frame, "Price", partition="none", hidden=0).lift(), "no validation rows"),
        (lambda frame: xlnn.fit(frame, "Price", hidden=0).export("onnx"), "pmml"),
        (lambda frame: xlnn.load("nowhere.xlsx"), "no file"),
        (lambda frame: xlnn.load("nowhere.xlsx", epochs=3), "no effect on load"),
        (lambda frame: xlnn.run("nowhere.xlsx", folds=3), "no effect on run"),
        (lambda frame: xlnn.fit(frame, "Price", folds=3), "no effect on fit"),
        (lambda frame: xlnn.search(frame, "Price", hidden=3), "no effect on search"),
        (lambda frame: xlnn.fit(frame, "Price", hidden=0).simulate(epochs=3), "no effect on simulate"),
        (lambda frame: xlnn.fit(frame, "Price", partition=None), 'partition="none"'),
    ],
)
def test_mistakes_are_problems(houses, call, words):
    with pytest.raises(xlnn.Problem, match=words):
        call(houses)


numbers = st.one_of(st.floats(), st.integers(-3, 3), st.floats(-1e3, 1e3))
columns = st.sampled_from([numbers, st.floats(-9, 9), st.sampled_from(["a", "B", " b", "", "=1+1"]), st.booleans()])


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.data(), st.integers(0, 25), st.sampled_from([{"effort": "quick"}, {"hidden": 2, "epochs": 3}]))
def test_any_table_gives_a_workbook_or_a_message(tmp_path_factory, data, rows, chosen):
    kinds = {"a": data.draw(columns), "b": data.draw(columns), "y": st.floats(-1e12, 1e12)}
    frame = pd.DataFrame(
        {name: data.draw(st.lists(kind, min_size=rows, max_size=rows)) for name, kind in kinds.items()}
    )
    try:
        fit = xlnn.fit(frame, "y", simulate_rows=20, **chosen)
    except xlnn.Problem:
        return
    book = tmp_path_factory.mktemp("any") / "book.xlsx"
    fit.save(book)
    assert np.isfinite(fit.details["Prediction: y"]).all()
    scale = 1e-9 * (1 + frame.y.abs().max())
    np.testing.assert_allclose(xlnn.load(book).predict(frame), fit.predict(frame), rtol=1e-9, atol=scale)


@pytest.mark.parametrize("effort", ["quick", "standard"])
def test_the_last_digit_of_a_number_does_not_change_the_model(effort):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.lognormal(size=(120, 3)) * [1e-6, 1, 1e9], columns=["a", "b", "c"])
    frame["y"] = np.sin(frame.b) + frame.a * 1e6 + rng.normal(0, 0.1, 120)
    saved = frame.map(lambda value: float(f"{value:.15g}"))
    first, second = (xlnn.fit(table, "y", effort=effort, partition="none") for table in (frame, saved))
    np.testing.assert_allclose(first.predict(frame), second.predict(frame), rtol=1e-12)
    assert not first.score(frame.drop(columns="y")).Note.any()


def test_months_written_with_a_point_are_not_taken_for_amounts():
    months = [f"{1 + n % 12:02}.{2020 + n // 12}" for n in range(36)]
    with pytest.raises(xlnn.Problem, match=r"01\.2020"):
        xlnn.fit(pd.DataFrame({"Month": months, "y": range(36)}), "y", inputs="Month", hidden=0)


def test_a_fit_of_classes_has_their_tables_and_says_what_it_lacks(houses):
    table = houses.assign(Price=np.where(houses.Price > houses.Price.median(), "dear", "cheap"))
    fit = xlnn.fit(table, "Price", effort="quick")
    details = fit.details[fit.details.Partition == "validation"]
    is_dear, chance = details.Price == "dear", details["Probability: dear"]
    assert (fit.targets, fit.classes) == (["Price"], ["cheap", "dear"])
    assert fit.confusion().to_numpy().tolist() == metrics.confusion_matrix(is_dear, chance > 0.5).tolist()
    assert fit.scores.log_loss["validation"] == pytest.approx(metrics.log_loss(is_dear, chance))
    assert fit.by_class().recall["cheap"] == pytest.approx(metrics.recall_score(~is_dear, chance < 0.5))
    for name, rows in ("dear", is_dear), ("CHEAP", ~is_dear):
        assert fit.lift(target=name).iloc[-1, 1] == rows.sum()
    assert metrics.auc(fit.roc()["False alarms"], fit.roc().Found) == pytest.approx(
        metrics.roc_auc_score(is_dear, chance)
    )
    assert len(fit.calibration()) > 1
    assert "Price: " not in fit.summary
    amount = xlnn.fit(houses, "Price", hidden=0)
    refused = {
        "Use roc": fit.rroc,
        "Use confusion": fit.statistics,
        "one of these: cheap, dear": lambda: fit.lift(target="other"),
        "no interval": lambda: fit.score(table, 0.8),
        "use interval": lambda: amount.probabilities(houses),
        "Use rroc": amount.roc,
        "is an amount": amount.confusion,
    }
    for words, ask in refused.items():
        with pytest.raises(xlnn.Problem, match=words):
            ask()
