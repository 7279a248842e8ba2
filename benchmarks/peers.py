"""The tools that xlnn is compared with, each with its defaults. Each learns, and returns the function that predicts."""

import warnings

from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def ridge(x, y, seed):
    return _with_coding(RidgeCV([10 ** (power / 2) for power in range(-6, 7)]), x, y)


def mlp(x, y, seed):
    return _with_coding(MLPRegressor(random_state=seed), x, y)


def catboost(x, y, seed):
    """With its own handling of categories."""
    from catboost import CatBoostRegressor

    categories = list(x.select_dtypes(exclude="number"))

    def filled(rows):
        return rows.assign(**{name: rows[name].fillna("").astype(str) for name in categories})

    model = CatBoostRegressor(random_seed=seed, thread_count=1, verbose=0, allow_writing_files=False)
    model.fit(filled(x), y, cat_features=categories)
    return lambda new: model.predict(filled(new))


PEERS = {peer.__name__: peer for peer in (ridge, mlp, catboost)}


def _with_coding(estimator, x, y):
    """Standardized numbers with the median for gaps, one column for each level, and a standardized target."""
    coding = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    with warnings.catch_warnings(action="ignore"):
        model = TransformedTargetRegressor(make_pipeline(coding, estimator), transformer=StandardScaler())
        return model.fit(x, y).predict
