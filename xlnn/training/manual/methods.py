"""The manual methods' names, and the change from one method to another."""

from dataclasses import replace

from xlnn.settings import DECLARED, Settings, default

NAMES = {
    "levenberg_marquardt": "Levenberg-Marquardt",
    "backprop": "backpropagation",
    "adam": "Adam",
    "conjugate_gradient": "conjugate gradient",
}


def with_method(settings: Settings, method: str) -> Settings:
    """What the user gave stays, and the rest takes the method's own defaults."""
    own = {name: default(name, method) for name in DECLARED.keys() - settings.given if DECLARED[name].by_method}
    return replace(settings, method=method, **own)
