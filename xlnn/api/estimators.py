"""xlnn as scikit-learn estimators. No other module imports scikit-learn."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # type: ignore[import-untyped]
from sklearn.utils import Tags, check_array, check_consistent_length  # type: ignore[import-untyped]
from sklearn.utils.multiclass import check_classification_targets  # type: ignore[import-untyped]
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data  # type: ignore[import-untyped]

from xlnn import api
from xlnn.arrays import Floats
from xlnn.reading.cells import Holds, glance
from xlnn.reading.labels import cell_text, level_key
from xlnn.reading.table import name_columns
from xlnn.settings import parse


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """Learns from all the rows that it is given. Every setting of `xlnn.fit` is a keyword.

    X is an array of numbers, or a DataFrame, which may hold text and dates too. `model_` is the `xlnn.Fit`.
    """

    def __init__(self, **settings: Any) -> None:
        self._settings = settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(self._settings)

    def set_params(self, **settings: Any) -> Self:
        self._settings = self._settings | settings
        return self

    def _fit(self, X: Any, frame: pd.DataFrame, outputs: NDArray[Any], are_classes: bool = False) -> Self:
        """`frame` was made from X, and `outputs` is (rows,) or (rows, targets)."""
        check_consistent_length(frame, outputs)
        columns = outputs.reshape(len(frame), -1).T
        targets = name_columns([*frame.columns, *["y"] * len(columns)])[0][frame.shape[1] :]
        settings = {"partition": "none", **self._settings}
        if not isinstance(X, pd.DataFrame):
            # An array has no headings by which to tell an identifier, so each of its columns is an input.
            named = {*self._named("ignore"), *self._named("categorical")}
            settings.setdefault("inputs", [name for name in frame.columns if name not in named])
        if are_classes:
            settings["categorical"] = [*self._named("categorical"), *targets]
        self.model_ = api.fit(frame.assign(**dict(zip(targets, columns, strict=True))), targets, **settings)
        return self

    def _frame(self, X: Any, reset: bool, **y: Any) -> pd.DataFrame:
        """With the columns' names at the fit, or else x0, x1 and so on."""
        cells = X if isinstance(X, pd.DataFrame) else check_array(X, dtype=np.float64, ensure_all_finite="allow-nan")
        validate_data(self, cells, reset=reset, skip_check_array=True, **y)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        return pd.DataFrame(cells).set_axis(list(names), axis=1)

    def _named(self, key: str) -> list[str]:
        return list(parse(key, self._settings.get(key)) or ())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in self._settings.items())})"


class XlnnRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Predicts one number, or several."""

    def fit(self, X: Any, y: Any) -> Self:
        frame = self._frame(X, y=y, reset=True)
        outputs = check_array(y, dtype=np.float64, ensure_2d=False, ensure_min_samples=2, input_name="y")
        self._is_flat = outputs.ndim == 1
        return self._fit(X, frame, outputs)

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        predicted = pd.DataFrame(self.model_.predict(self._frame(X, reset=False))).to_numpy(copy=True)
        return predicted[:, 0] if self._is_flat else predicted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class XlnnClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Predicts one of `classes_`, which are the labels as they were given."""

    def fit(self, X: Any, y: Any) -> Self:
        frame = self._frame(X, y=y, reset=True)
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        self.classes_, positions = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, so there is nothing to learn. Give rows of two classes or more.")
        self._names = _names_for(self.classes_)
        return self._fit(X, frame, np.array(self._names, object)[positions], are_classes=True)

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        probabilities = self.model_.probabilities(self._frame(X, reset=False))
        return probabilities.reindex(columns=self._names, fill_value=0.0).to_numpy(copy=True)

    def predict(self, X: Any) -> NDArray[Any]:
        probabilities = self.predict_proba(X)
        if (refused := np.isnan(probabilities).any(axis=1)).any():
            raise ValueError(f"Row {refused.argmax()} of X gets no class. model_.score(X) says why.")
        return np.asarray(self.classes_[probabilities.argmax(axis=1)])


def _names_for(labels: NDArray[Any]) -> list[str]:
    """The labels as text, unless a table would take one for a gap or two for the same. Then they are numbered."""
    names = [cell_text(label) for label in labels.tolist()]
    is_plain = all(glance(name) == Holds.TEXT or name.isdecimal() for name in names)
    if is_plain and len(set(map(level_key, names))) == len(names):
        return names
    return [f"class {at}" for at in range(len(names))]
