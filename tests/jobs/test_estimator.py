import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

import xlnn


@parametrize_with_checks([xlnn.XlnnRegressor(effort="quick"), xlnn.XlnnClassifier(effort="quick")])
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_a_frame_gives_the_model_of_fit_on_all_rows(houses):
    inputs = houses.drop(columns="Price").rename(columns={"Age": "y"})
    estimator = xlnn.XlnnRegressor(hidden=3).fit(inputs, houses.Price)
    expected = xlnn.fit(houses, "Price", hidden=3, partition="none").predict(houses)
    np.testing.assert_allclose(estimator.predict(inputs), expected)
    assert repr(clone(estimator)) == "XlnnRegressor(hidden=3)"


def test_a_grid_search_sets_settings_and_a_misspelled_one_is_named(houses):
    x, y = houses[["Size", "Age"]].to_numpy(), houses.Price
    search = GridSearchCV(xlnn.XlnnRegressor(hidden=0), {"epochs": [0, 50]}, cv=2).fit(x, y)
    assert search.best_params_ == {"epochs": 50}
    with pytest.raises(xlnn.Problem, match="Did you mean epochs"):
        xlnn.XlnnRegressor(epoch=3).fit(x, y)


@pytest.mark.parametrize(
    "labels",
    [["stay", "leave"], [True, False], [-1, 1], [0, 1], [2.0, 7.0, 30.0], ["NA", "", "a", "A", " a"], ["7", "007"]],
)
def test_labels_come_back_as_they_were_given(labels):
    positions = np.arange(20 * len(labels)) % len(labels)
    x, y = np.eye(len(labels))[positions], np.array(labels)[positions]
    classifier = xlnn.XlnnClassifier(effort="quick").fit(x, y)
    np.testing.assert_array_equal(classifier.predict(x), y, strict=True)
    assert (classifier.classes_[classifier.predict_proba(x).argmax(axis=1)] == y).all()


def test_a_regressor_gives_the_probability_of_a_1(houses):
    x, y = houses[["Size", "Town"]], houses.Price > houses.Price.median()
    expected = xlnn.XlnnClassifier(effort="quick").fit(x, y).predict_proba(x)[:, 1]
    found = xlnn.XlnnRegressor(effort="quick").fit(x, y.astype(int)).predict(x)
    assert 0 <= found.min() < 0.1 < 0.9 < found.max() <= 1
    assert np.abs(found - expected).mean() < 0.05


def test_nothing_else_imports_scikit_learn():
    code = "import sys; from xlnn import *; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
