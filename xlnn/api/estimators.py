"""xlnn as a scikit-learn estimator. No other module imports scikit-learn."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin  # type: ignore[import-untyped]
from sklearn.utils import Tags, check_array, check_consistent_length  # type: ignore[import-untyped]
from sklearn.utils.validation import check_is_fitted, validate_data  # type: ignore[import-untyped]

from xlnn import api
from xlnn.arrays import Floats
from xlnn.reading.table import name_columns
from xlnn.settings import parse


class XlnnRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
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

    def fit(self, X: Any, y: Any) -> Self:
        frame = self._frame(X, y=y, reset=True)
        outputs = check_array(y, dtype=np.float64, ensure_2d=False, ensure_min_samples=2, input_name="y")
        check_consistent_length(frame, outputs)
        self._is_flat = outputs.ndim == 1
        columns = outputs.reshape(len(frame), -1).T
        targets = name_columns([*frame.columns, *["y"] * len(columns)])[0][frame.shape[1] :]
        # An array has no headings by which to tell an identifier, so each of its columns is an input.
        roles = {} if isinstance(X, pd.DataFrame) else {"inputs": self._numbers(frame)}
        table = frame.assign(**dict(zip(targets, columns, strict=True)))
        self.model_ = api.fit(table, targets, **{"partition": "none", **roles, **self._settings})
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        predicted = pd.DataFrame(self.model_.predict(self._frame(X, reset=False))).to_numpy(copy=True)
        return predicted[:, 0] if self._is_flat else predicted

    def _frame(self, X: Any, reset: bool, **y: Any) -> pd.DataFrame:
        """With the columns' names at the fit, or else x0, x1 and so on."""
        cells = X if isinstance(X, pd.DataFrame) else check_array(X, dtype=np.float64, ensure_all_finite="allow-nan")
        validate_data(self, cells, reset=reset, skip_check_array=True, **y)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(self.n_features_in_)])
        return pd.DataFrame(cells).set_axis(list(names), axis=1)

    def _numbers(self, frame: pd.DataFrame) -> list[str]:
        """The columns that no setting gives another role."""
        named = {name for key in ("ignore", "categorical") for name in parse(key, self._settings.get(key)) or ()}
        return [name for name in frame.columns if name not in named]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags

    def __repr__(self) -> str:
        return f"XlnnRegressor({', '.join(f'{key}={value!r}' for key, value in self._settings.items())})"
