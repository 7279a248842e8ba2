import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support.made_up import noise, normal_inputs

from xlnn.analysis.studies.explore import explore
from xlnn.problems import Problem
from xlnn.reading.table import frame_table
from xlnn.settings import choose


def explored(frame, **given):
    return explore(frame_table(frame), choose(given))


def test_figures_match_pandas_and_scipy(houses):
    houses.loc[:9, "Price"] = np.nan
    houses["Size"] += 1e9
    result, numbers = explored(houses, target="Price"), houses[["Price", "Size", "Age", "Garage"]]
    figures = result.variables.loc[numbers.columns]
    assert figures.Missing.tolist() == [10, 0, 4, 0]
    assert figures.Skewness.tolist() == pytest.approx(numbers.skew().tolist(), abs=1e-6)
    assert figures.Kurtosis.tolist() == pytest.approx(numbers.kurt().tolist(), abs=1e-6)
    assert result.correlations.to_numpy() == pytest.approx(numbers.corr().to_numpy(), abs=1e-7)
    both = houses.dropna()
    assert result.p_values.Price.Age == pytest.approx(stats.pearsonr(both.Price, both.Age).pvalue)
    towns = [prices.dropna() for _, prices in houses.groupby("Town").Price]
    assert np.log(result.categories["p-value"][0]) == pytest.approx(np.log(stats.f_oneway(*towns).pvalue))
    assert [counts.sum() for counts in result.distributions.values()] == result.variables.Rows.tolist()


def test_advice_names_skewed_and_redundant_inputs():
    frame = normal_inputs(300, ["a", "b", "c", "plain", "log"])
    frame = frame.assign(total=frame.a + frame.b + frame.c, skewed=np.exp(frame.pop("log")))
    frame["twin"] = 5 - frame.plain + noise(300, 0.1)
    skewed, pair, total = explored(frame.drop(columns="log", errors="ignore")).advice
    assert "values: skewed." in skewed
    assert "plain and twin" in pair
    assert "a, b, c and total" in total
    assert explored(normal_inputs(300, "abc")).advice == []


def test_constant_empty_and_tiny_columns_have_undefined_figures():
    frame = pd.DataFrame({"a": [1, 2], "same": [0.1, 0.1], "empty": [np.nan] * 2, "y": [3, 5]})
    result = explored(frame, target="y", inputs=["a", "same", "empty"])
    assert result.correlations.y.tolist() == pytest.approx([1, 1, np.nan, np.nan], nan_ok=True)
    assert result.variables.Skewness.isna().all()


def test_text_among_numbers_is_named():
    with pytest.raises(Problem, match="lots"):
        explored(pd.DataFrame({"a": [*np.linspace(0, 1, 20), "lots"], "b": np.linspace(3, 4, 21)}))


def test_the_advice_leaves_out_the_test_rows_and_the_figures_do_not():
    frame = normal_inputs(100, "aby")
    frame.loc[99, ["a", "b"]] = 1000
    result = explored(frame, target="y", partition_order="sequential")
    assert result.advice == []
    assert result.correlations.a.b > 0.99
    assert len(explored(frame, target="y", partition="none").advice) == 2


def test_a_chance_correlation_on_a_few_rows_is_not_called_redundant():
    result = explored(pd.DataFrame({"a": [1.5, 2.5, 3.1, 4.2], "b": [1.1, 2.9, 2.7, 4.4]}))
    assert result.correlations.a.b > 0.9
    assert result.advice == []
