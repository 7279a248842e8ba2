import numpy as np
import pytest
from support.made_up import fitted, interaction, noise, normal_inputs, prepared

from xlnn.analysis.studies.importance import importance
from xlnn.analysis.studies.subsets import subsets
from xlnn.problems import Problem


def importance_of(frame, **given):
    fit = fitted(frame, **given)
    return importance(fit.dataset, fit.model, fit.settings)


@pytest.mark.parametrize("given", [{"hidden": 6}, {"effort": "quick"}])
def test_shuffling_finds_the_inputs_that_matter_and_a_pure_interaction(given):
    result = importance_of(interaction(), **given)
    assert set(result.table.Input[:2]) == {"a", "b"}
    assert result.table.Input[2] == "c"
    assert result.table.Share[3:].max() < 0.02 < result.table.Share[2]
    assert result.table.Share.sum() == pytest.approx(1)
    assert result.rows == "80 validation rows"


def test_a_line_has_the_importance_and_the_curves_that_theory_gives():
    frame = normal_inputs(5000, "ab").assign(kind=["low", "high"] * 2500)
    frame["y"] = 3 * frame.a + frame.b + 4 * (frame.kind == "high")
    result = importance_of(frame, hidden=0)
    # Shuffling a term raises the MSE by twice its variance.
    assert result.table.Input.tolist() == ["a", "kind", "b"]
    assert result.table["Rise in RMSE"].tolist() == pytest.approx(np.sqrt([18, 8, 2]), rel=0.06)
    assert (result.table.Spread > 0).all()
    assert np.gradient(result.curves["a"].y, result.curves["a"].index) == pytest.approx(3)
    assert result.curves["kind"].y["high"] - result.curves["kind"].y["low"] == pytest.approx(4)


def test_years_beside_switches_give_finite_importances():
    rng = np.random.default_rng(0)
    frame = normal_inputs(200, "a").assign(year=rng.integers(1995, 2010, 200), on=rng.integers(0, 2, 200))
    table = importance_of(frame.assign(y=frame.year + frame.on + noise(200, 0.1)), rescale="none").table
    assert np.isfinite(table.iloc[:, 2:].to_numpy()).all()
    assert table.Input[0] == "year"


def test_rows_that_the_model_may_have_seen_are_refused_or_named():
    frame = interaction(100)
    fit = fitted(frame, hidden=0)
    for dataset, settings in (prepared(frame, partition_seed=1), prepared(frame[1:])):
        with pytest.raises(Problem, match="Train again"):
            importance(dataset, fit.model, settings)
    for given in ({"refit": True}, {"partition": "none"}):
        assert "rows that it learned from" in importance_of(frame, hidden=0, **given).notes[0]


def test_subsets_in_and_out_find_a_pure_interaction():
    given = {"hidden": 5, "subset_runs": 3}
    inside = subsets(*prepared(interaction(), importance="inputs_in", subset_size=2, **given))
    assert (len(inside.table), inside.table.Inputs[0], inside.table["AICc rank"][0]) == (10, "a, b", 1)
    outside = subsets(*prepared(interaction(), importance="inputs_out", **given))
    assert set(outside.table.Inputs[:2]) == {"a", "b"}
    assert outside.table.SBC[2] > outside.all_inputs.SBC + 100 > outside.table.SBC[3]


def test_a_category_is_one_input(houses):
    table = subsets(*prepared(houses, target="Price", importance="inputs_in", hidden=0, subset_runs=1)).table
    assert dict(zip(table.Inputs, table.Weights, strict=True)) == {"Size": 2, "Age": 3, "Town": 4, "Garage": 2}


def test_impossible_subsets_are_refused():
    with pytest.raises(Problem, match="at most 4"):
        subsets(*prepared(interaction(), importance="inputs_out", subset_size=5))
    wide = normal_inputs(30, [*(f"x{number}" for number in range(200)), "y"])
    with pytest.raises(Problem, match="A study may have 100,000 fits"):
        subsets(*prepared(wide, importance="inputs_in", subset_size=100))


def test_the_test_rows_stand_in_for_validation_rows_only_with_a_warning():
    fit = fitted(interaction(), hidden=2, partition="80/0/20")
    result = importance(fit.dataset, fit.model, fit.settings)
    assert result.rows == "80 test rows"
    assert "will flatter" in result.notes[0]
