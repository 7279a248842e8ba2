"""The tools that xlnn is compared with, each with its defaults. Each learns, and returns the function that predicts."""

import warnings

from sklearn.compose import TransformedTargetRegressor, make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def ridge(x, y, seed):
    return _with_coding(RidgeCV([10 ** (power / 2) for power in range(-6, 7)]), x, y)


def mlp(x, y, seed):
    return _with_coding(MLPRegressor(random_state=seed), x, y)


def catboost(x, y, seed):
    from catboost import CatBoostRegressor

    return _with_categories(CatBoostRegressor, "predict", x, y, seed)


def catboost_classifier(x, y, seed):
    from catboost import CatBoostClassifier

    return _with_categories(CatBoostClassifier, "predict_proba", x, y, seed)


def logistic(x, y, seed):
    """With the penalty that has the least log loss over five folds."""
    with warnings.catch_warnings(action="ignore"):
        model = LogisticRegressionCV(Cs=17, scoring="neg_log_loss", max_iter=500)
        return make_pipeline(_coding(), model).fit(x, y).predict_proba


PEERS = {peer.__name__: peer for peer in (ridge, mlp, catboost)}
CLASSIFIERS = {"catboost": catboost_classifier, "logistic": logistic}


def _with_categories(kind, method, x, y, seed):
    """CatBoost, with its own handling of categories."""
    categories = list(x.select_dtypes(exclude="number"))

    def filled(rows):
        return rows.assign(**{name: rows[name].fillna("").astype(str) for name in categories})

    model = kind(random_seed=seed, thread_count=1, verbose=0, allow_writing_files=False)
    model.fit(filled(x), y, cat_features=categories)
    return lambda new: getattr(model, method)(filled(new))


def _coding():
    """Standardized numbers with the median for gaps, and one column for each level."""
    return make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )


def _with_coding(estimator, x, y):
    """With a standardized target too."""
    with warnings.catch_warnings(action="ignore"):
        model = TransformedTargetRegressor(make_pipeline(_coding(), estimator), transformer=StandardScaler())
        return model.fit(x, y).predict
