import json
import re

import numpy as np
import pandas as pd
import pytest
from support.scored import right_of, saved_values
from support.tools import schema_errors

import xlnn
from xlnn.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::xlnn.Notice")
SMOOTH = {"hidden": 8, "method": "levenberg_marquardt", "epochs": 60, "simulate_rows": 0}


@pytest.fixture(scope="module")
def hill():
    """The top is at a=7, b=6, n=3 and the kind "Q, R"."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 10, (500, 2)), columns=["a", "b"])
    frame = frame.assign(n=rng.integers(0, 9, 500), kind=rng.choice(["P", "Q, R", "S"], 500))
    height = frame.kind.map({"P": 0, "Q, R": 8, "S": 3}) - (frame.a - 7) ** 2 - (frame.b - 6) ** 2
    return xlnn.fit(frame.assign(y=200 + height - (frame.n - 3.2) ** 2), "y", **SMOOTH)


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({}, (7, 6, 3, "Q, R")),
        ({"constraints": ["[@a]+[@b]<=9"]}, (5, 4, 3, "Q, R")),
        ({"constraints": '[@a]+[@b]+[@n]=10, [@kind]<>"Q, R"'}, (5, 4, 1, "S")),
        ({"constraints": "AND([@a]>=8,[@n]>4)", "fixed": {"kind": "P", "b": 2.5}}, (8, 2.5, 5, "P")),
        ({"objective": "[@y]-4*[@a]", "fixed": "kind=Q, R, n=6"}, (5, 6, 6, "Q, R")),
        ({"goal": "min", "objective": "[@a]", "constraints": "[@y]>=199"}, (4, 6, 3, "Q, R")),
    ],
)
def test_the_known_optimum_is_found(hill, asked, expected):
    best = hill.optimize(answers=1, **asked).iloc[0]
    assert (best.a, best.b) == pytest.approx(expected[:2], abs=0.3)
    assert (best.n, best.kind) == expected[2:]


def test_answers_keep_their_constraints_differ_and_are_scored_as_any_row(hill):
    found = hill.optimize(constraints="[@a]+[@b]<=9; [@a]=2*[@b]")
    scored = hill.score(found)
    assert list(found) == [*hill.inputs, *scored, "Nearest Record ID"]
    pd.testing.assert_frame_equal(found[list(scored)], scored)
    assert len(found) == 5
    assert found["Prediction: y"].is_monotonic_decreasing
    assert (found.a + found.b <= 9 + 1e-9).all()
    assert found.a.tolist() == pytest.approx((2 * found.b).tolist(), abs=1e-5)
    assert not found[hill.inputs].round().duplicated().any()


def test_a_given_value_is_reached_or_said_to_be_out_of_reach(hill):
    assert hill.optimize(190, answers=2)["Prediction: y"].tolist() == pytest.approx([190, 190], abs=1e-3)
    with pytest.warns(xlnn.Notice, match="reaches 300. The nearest is 20"):
        hill.optimize(300, answers=1)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"constraints": "[@a]>=8; [@a]+[@b]<=3"}, "still breaks"),
        ({"constraints": "[@y]>=500"}, "still breaks [@y]>=500"),
        ({"constraints": "2<=[@a]<=3"}, "two comparisons"),
        ({"constraints": "[@a]+1"}, "compares nothing"),
        ({"constraints": "[@c]<1"}, "In the constraint [@c]<1"),
        ({"constraints": "[@a]<AVERAGE([a])"}, "whole column"),
        ({"objective": "[@a]*Rates!B2"}, "your own cells"),
        ({"objective": "[@kind]"}, "gives no number"),
        ({"fixed": {"kind": "Z"}}, "never saw"),
        ({"fixed": {"a": "many"}}, "not a number"),
        ({"fixed": "y=3"}, "not an input"),
        ({"fixed": "a"}, "no value for a"),
        ({"goal": "best"}, "max, min, or the number"),
    ],
)
def test_a_question_without_an_answer_gets_a_message(hill, asked, message):
    with pytest.raises(xlnn.Problem, match=re.escape(message)):
        hill.optimize(**asked)


def test_answers_keep_to_the_ties_between_inputs_and_use_several_outputs():
    frame = pd.DataFrame(100 * np.random.default_rng(0).dirichlet([3, 3, 3], 300), columns=list("abc"))
    fit = xlnn.fit(frame.assign(y=3 * frame.a + 2 * frame.b + frame.c, z=frame.a), "y,z", hidden=0)
    found = fit.optimize(objective="[@y]", constraints="[@z]<=40", answers=2)
    assert (found.a + found.b + found.c).tolist() == pytest.approx([100, 100], abs=1e-3)
    assert (found.a <= 40.001).all()
    assert found.Objective[0] > fit.predict(frame[frame.a <= 40]).y.max()
    with pytest.raises(xlnn.Problem, match="unlike any in your table"):
        fit.optimize(objective="[@y]", constraints="[@a]>=60; [@b]>=60")
    with pytest.raises(xlnn.Problem, match="Say which"):
        fit.optimize()


def test_dates_switches_and_gaps_give_valid_answers(houses):
    sold = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(240), "D")
    fit = xlnn.fit(houses.assign(Sold=sold, Garage=houses.Garage == 1), "Price", time="Sold", hidden=0)
    with pytest.warns(xlnn.Notice, match="Sold is held at its latest value, 2020-08-27"):
        found = fit.optimize(answers=2, constraints="[@Garage]=FALSE")
    assert (found.Sold == sold[-1]).all()
    assert not found.Garage.any()
    assert (found.Age % 1 == 0).all()
    assert fit.optimize(answers=1, fixed={"Sold": sold[100], "Garage": True}).Sold[0] == sold[100]


def test_the_sheet_the_command_and_python_agree(hill, tmp_path, capsys):
    hill.save(book := tmp_path / "book.xlsx")
    flags = ["--constraints", "[@a]<=4", "--constraints", "[@b]<=5", "--fixed", "n=2", "--answers", "2", "--json"]
    assert main(["optimize", str(book), *flags]) == 0
    printed = pd.DataFrame(json.loads(capsys.readouterr().out)["answers"])
    for model in (hill, xlnn.load(book)):
        expected = model.optimize(constraints=["[@a]<=4", "[@b]<=5"], fixed={"n": 2}, answers=2)
        pd.testing.assert_frame_equal(printed, expected)
    sheet = saved_values(book)["NNP_Optimize"]
    assert right_of(sheet, "Prediction: y", 2).value == pytest.approx(expected["Prediction: y"][1])
    assert right_of(sheet, "Record ID").value == expected["Nearest Record ID"][0]
    assert schema_errors(book) == []
    hill.export("workbook", tmp_path / "model.xlsx")
    with pytest.raises(xlnn.Problem, match="needs that table"):
        xlnn.load(tmp_path / "model.xlsx").optimize()


def test_the_summary_states_the_level_as_it_was_given(hill, tmp_path):
    hill.save(book := tmp_path / "book.xlsx")
    summary = xlnn.run_job("optimize", book, interval_level=0.975, answers=1).summary
    assert "with a 97.5% interval" in " ".join(summary)


def test_concrete_mixes_beat_every_real_one_and_could_exist(shared):
    frame = pd.read_csv(shared / "data" / "concrete.csv")
    fit = xlnn.fit(frame, "Strength", effort="quick")
    prices = pd.Series({"Cement": 0.11, "Slag": 0.06, "FlyAsh": 0.055, "Superplasticizer": 2.9})
    real = frame.assign(predicted=fit.predict(frame))[frame.AgeDays == 28]
    asked = {"fixed": {"AgeDays": 28}, "answers": 1}
    strongest = fit.optimize(constraints="[@Cement]<=300", **asked)
    assert strongest.Cement[0] <= 300
    assert strongest["Prediction: Strength"][0] >= real.predicted[real.Cement <= 300].max()
    cost = "+".join(f"{price}*[@{name}]" for name, price in prices.items())
    cheapest = fit.optimize("min", objective=cost, constraints="[@Strength]>=50", **asked)
    assert cheapest["Prediction: Strength"][0] >= 50 - 1e-9
    assert cheapest.Objective[0] <= (real[prices.index] @ prices)[real.predicted >= 50].min()
    densities = np.array([3.15, 2.9, 2.3, 1, 1.1, 2.65, 2.65])
    for mix in (strongest, cheapest):
        for measure in (np.ones(7), 1 / densities):
            totals = frame.iloc[:, :7] @ measure
            assert totals.min() <= (mix.iloc[:, :7] @ measure)[0] <= totals.max()
        assert mix.Note[0] == ""


def test_a_new_row_can_be_fixed_in_all_but_one_input():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(320, 1)) + rng.normal(size=(320, 5)), columns=list("abcde"))
    fit = xlnn.fit(frame.assign(y=frame.sum(axis=1))[:300], "y", hidden=0)
    for row in frame[300:].drop(columns="e").round(3).to_dict("records"):
        assert fit.optimize(fixed=row, answers=1).iloc[0][list(row)].to_dict() == row


def test_a_table_of_categories_alone_gets_its_best_levels():
    frame = pd.DataFrame(np.random.default_rng(0).choice(list("PQR"), (90, 2)), columns=["a", "b"])
    fit = xlnn.fit(frame.assign(y=2.0 * (frame.a == "Q") + (frame.b == "R") + np.arange(90) / 1e3), "y", hidden=0)
    assert fit.optimize(answers=2).iloc[0, :2].tolist() == ["Q", "R"]
    assert len(fit.optimize(fixed={"a": "P", "b": "P"})) == 1
