import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.made_up import normal_inputs, prepared
from support.scored import assert_libreoffice_agrees, find, retyped, saved_values, under
from support.tools import schema_errors

import xlnn
from xlnn.analysis.studies.crossvalidation import crossvalidate, split_rows
from xlnn.cli import main

SMALL = {"hidden": 3, "method": "levenberg_marquardt", "epochs": 20}


def table(names, rows=400):
    """The class rises with a, and a little with the town. b does nothing."""
    frame, rng = normal_inputs(rows, "ab"), np.random.default_rng(1)
    frame["town"] = rng.choice(["Ash", "Elm"], rows)
    score = 3 * frame.a + (frame.town == "Elm") + rng.logistic(size=rows)
    cuts = [1.5] if len(names) == 2 else [-2, 2]
    return frame.assign(y=np.array(names, object)[np.searchsorted(cuts, score)])


TWO, THREE = table(["stays", "churn"]), table(["low", "mid", 'hi"gh [1]'])


@pytest.fixture(scope="module")
def two():
    return xlnn.fit(TWO, "y", **SMALL)


@pytest.fixture(scope="module")
def three():
    return xlnn.fit(THREE, "y", **SMALL)


def log_loss(probabilities, actual):
    return -np.mean([np.log(probabilities[name].iloc[at]) for at, name in enumerate(actual)])


def test_simulated_classes_come_up_as_often_as_their_probabilities_say(three):
    rows = three.simulate(simulate_rows=4000)
    probabilities = three.probabilities(rows)
    assert rows["Prediction: y"].tolist() == three.predict(rows).tolist()
    for name, share in THREE.y.value_counts(normalize=True).items():
        assert rows[f"Probability: {name}"].to_numpy() == pytest.approx(probabilities[name])
        assert (rows["Outcome: y"] == name).mean() == pytest.approx(share, abs=0.06)
        for likely in (probabilities[name] > 0.5, probabilities[name] <= 0.5):
            assert (rows["Outcome: y"] == name)[likely].mean() == pytest.approx(
                probabilities[name][likely].mean(), abs=0.03
            )


def test_an_expression_reads_the_class_its_outcome_and_its_probability(two, tmp_path):
    rows = two.simulate(expression='IF([@y]="churn",100,0)')
    assert rows["Expression"].tolist() == (100 * (rows["Prediction: y"] == "churn")).tolist()
    assert rows["Expression with error"].tolist() == (100 * (rows["Outcome: y"] == "churn")).tolist()
    two.save(book := tmp_path / "book.xlsx")
    outcome = xlnn.run_job("simulate", book, expression="50*[@[Probability: churn]]")
    sheet, share = assert_libreoffice_agrees(book)[0]["NNP_Simulation"], (rows["Outcome: y"] == "churn").mean()
    assert under(sheet, "Expression") == pytest.approx(50 * rows["Probability: churn"])
    assert outcome.figures["shares"]["outcome"]["churn"] == pytest.approx(share)
    assert f'"churn" in {share:.1%}' in outcome.summary[1]


def test_importance_is_the_rise_in_log_loss(three):
    found, unseen = three.importance(), THREE[(three.details.Partition == "validation").to_numpy()]
    assert found.error == pytest.approx(log_loss(three.probabilities(unseen), unseen.y))
    assert found.table.Input[0] == "a"
    assert found.table["Rise in log loss"][0] > 10 * found.table["Rise in log loss"][2]
    assert found.curves["a"].sum(axis=1).to_numpy() == pytest.approx(1)
    assert found.curves["a"].low.is_monotonic_decreasing


def test_explain_adds_up_to_the_probability_of_the_class_of_interest(two):
    found = two.explain(TWO[:5])
    assert found.attrs["class"] == "churn"
    assert found.sum(axis=1).tolist() == pytest.approx(two.probabilities(TWO[:5]).churn.tolist())


def test_the_explain_sheet_follows_each_rows_likeliest_class_and_name(tmp_path, capsys):
    frame = THREE.assign(Name=[f"Customer {number}x" for number in range(400)])
    fit = xlnn.fit(frame, "y", simulate_rows=0, **SMALL)
    fit.save(book := tmp_path / "book.xlsx")
    assert main(["explain", str(book), "--explain-rows", "12", "--json"]) == 0
    printed, expected = json.loads(capsys.readouterr().out), fit.explain(frame[:12])
    assert printed["classes"] == fit.predict(frame[:12]).tolist()
    for at, name in enumerate(printed["classes"]):
        assert printed["contributions"][at] == pytest.approx(expected[name].iloc[at].to_dict())
        assert expected[name].iloc[at].sum() == pytest.approx(fit.probabilities(frame[:12]).max(axis=1)[at])
    assert f"{fit.probabilities(frame[:1]).max(axis=None):.1%}, which is" in printed["summary"][0]
    assert_libreoffice_agrees(book)
    other = next(at + 1 for at, name in enumerate(printed["classes"]) if name != printed["classes"][0])
    typed = retyped(book, {("NNP_Explain", "Record ID"): other})["NNP_Explain"]
    assert find(typed, xlnn.run_job("explain", book, explain_row=other, explain_rows=12).summary[0])
    assert find(typed, f"Customer {other - 1}x")[0].row < 10


def test_crossvalidation_scores_the_held_out_probabilities():
    given = SMALL | {"folds": 2, "learning_curve": False}
    dataset, settings = prepared(THREE, **given)
    result, tried = crossvalidate(dataset, settings), []
    for number in range(2):
        learned, held_out = (THREE.iloc[rows] for rows in split_rows(dataset, settings, number))
        fit = xlnn.fit(learned, "y", partition="none", **SMALL)
        tried.append((log_loss(fit.probabilities(held_out), held_out.y), (fit.predict(held_out) == held_out.y).mean()))
    assert result.scores.loc[0, ["Log loss", "Accuracy"]].tolist() == pytest.approx(np.mean(tried, axis=0), rel=0.02)
    assert result.scores.Model[1] == "Logistic regression"
    assert "always guessing" in result.summary[0]


def test_an_output_of_0_and_1_keeps_its_rmse_and_gains_the_class_figures():
    frame = TWO.assign(y=(TWO.y == "churn") * 1)
    scores = xlnn.crossvalidate(frame, "y", folds=2, learning_curve=False, **SMALL).scores
    assert scores.RMSE[0] < 0.4 < 0.85 < scores.AUC[0]
    found = xlnn.compare([xlnn.fit(frame, "y", hidden=0, ignore=ignore) for ignore in ("a", "b")], frame)
    assert found.rmse.is_monotonic_increasing
    assert found.auc["Model 2"] > 0.85 > found.auc["Model 1"]


def test_a_search_charges_the_log_loss_for_its_weights():
    frame = normal_inputs(500, "ab")
    frame["y"] = np.where(frame.a.abs() + np.random.default_rng(2).logistic(0, 0.1, 500) > 0.7, "far", "near")
    found = xlnn.search(frame, "y", max_hidden=3, search_runs=3).table.set_index("Hidden")
    assert found.Rank["1"] == 3
    assert found.SBC.tolist() == pytest.approx(
        (600 * found["Training log loss"] + found.Weights * np.log(300)).tolist()
    )
    assert found["Validation accuracy"].iloc[0] > 0.8
    assert xlnn.subsets(frame, "y", subset_runs=2, hidden=2).table.Inputs[0] == "a"


def test_explore_ranks_the_inputs_by_what_they_say_about_the_class():
    found = xlnn.explore(THREE, "y").classes.set_index("Input")
    assert found.index[0] == "a"
    assert found["p-value"].b == pytest.approx(stats.f_oneway(*(its for _, its in THREE.groupby("y").b)).pvalue)
    assert found["p-value"].town == pytest.approx(stats.chi2_contingency(pd.crosstab(THREE.y, THREE.town)).pvalue)
    coded = xlnn.explore(THREE.assign(y=THREE.y.str.len() % 4 + (THREE.y == "low") * 2), "y", categorical="y")
    assert coded.classes.Strength.tolist() == pytest.approx(found.Strength.tolist())


def test_compare_goes_by_log_loss_and_leaves_out_a_class_that_a_model_never_saw(three):
    blind, unseen = xlnn.fit(THREE, "y", ignore="a", **SMALL), THREE[(three.details.Partition != "training").to_numpy()]
    with pytest.warns(xlnn.Notice, match="1 row whose class"):
        found = xlnn.compare({"blind": blind, "whole": three}, pd.concat([THREE, THREE[:1].assign(y="new")]))
    assert found.verdict.to_dict() == {"whole": "lowest error", "blind": "clearly worse"}
    assert found.log_loss.whole == pytest.approx(log_loss(three.probabilities(unseen), unseen.y))
    assert found.accuracy.whole == pytest.approx((three.predict(unseen) == unseen.y).mean())


def test_optimize_works_on_a_named_class(two, three):
    assert two.optimize("min", answers=1)["Probability: churn"][0] <= two.probabilities(TWO).churn.min()
    best = three.optimize(objective="mid", fixed="town=Ash", answers=1)
    assert best["Probability: mid"][0] >= three.probabilities(THREE.query("town == 'Ash'")).mid.max()
    lowest = three.optimize("min", objective="[@a]", constraints="[@[Probability: low]]<=0.5", answers=1)
    assert lowest["Probability: low"][0] == pytest.approx(0.5, abs=1e-3)
    for objective in (None, "[@y]", "middle"):
        with pytest.raises(xlnn.Problem, match="Name that class"):
            three.optimize(objective=objective)
    with pytest.raises(xlnn.Problem, match="between 0 and 1"):
        two.optimize(80)


def test_every_study_writes_a_valid_sheet(three, tmp_path):
    three.save(book := tmp_path / "book.xlsx")
    xlnn.run(book, model="Other", simulate_rows=0)
    jobs = {
        "explore": {},
        "search": {"max_hidden": 2, "search_runs": 1},
        "importance": {"importance": "inputs_out", "subset_runs": 1},
        "crossvalidate": {"folds": 2},
        "optimize": {"objective": 'hi"gh [1]', "answers": 1},
        "compare": {},
    }
    summaries = {job: xlnn.run_job(job, book, **given).summary for job, given in jobs.items()}
    sheets = {sheet.title.lower().replace("validation", "validate"): sheet for sheet in saved_values(book)}
    for job, summary in summaries.items():
        assert find(sheets[f"other_{job}"], summary[0])
        assert not any("RMSE" in str(cell) for row in sheets[f"other_{job}"].values for cell in row)
    assert schema_errors(book) == []
