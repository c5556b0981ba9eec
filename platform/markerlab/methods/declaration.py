"""What a study must know about a method, beyond its estimator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from markerlab.arrays import Flags, Floats
from markerlab.planfile import Settings, Value

Estimator = Any  # scikit-learn has no type annotations
Params = Mapping[str, Any]


class _Dimension(Settings):
    low: Value = None
    high: Value = None
    log: bool = False
    choices: tuple[Value, ...] | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _range_or_choices(self) -> Self:
        if self.choices is not None and (self.low, self.high) == (None, None):
            return self
        if self.choices or not all(isinstance(end, int | float) for end in (self.low, self.high)):
            raise ValueError("Give a list of choices, or the numbers `low` and `high`.")
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("`low` must not be above `high`, and must be positive with `log`. Correct it.")
        return self


Dimension = Annotated[_Dimension, BeforeValidator(lambda v: {"choices": v} if isinstance(v, list) else v)]
"""One searched parameter: a list of choices, or a range, which is of integers if both ends are."""


def between(low: float, high: float, *, log: bool = False) -> Dimension:
    return _Dimension(low=low, high=high, log=log)


def one_of(*choices: object) -> Dimension:
    return _Dimension(choices=choices)


@dataclass(frozen=True)
class Preprocessing:
    """`indicators` turns a category into 0/1 columns; without it, its levels must read as numbers."""

    indicators: bool = True
    impute: bool = True
    scale: Literal["none", "standard"] = "standard"


RAW = Preprocessing(indicators=False, impute=False, scale="none")


def linear_weights(estimator: Estimator) -> Floats | None:
    for name in ("coef_", "feature_importances_"):
        if hasattr(estimator, name):
            return np.ravel(getattr(estimator, name))
    return None


@dataclass(frozen=True)
class Method:
    name: str
    estimator: Any
    module: str
    """Where it is declared. Stored work is keyed by this module's source and by what that imports."""
    defaults: Params = field(default_factory=dict)
    space: Mapping[str, Dimension] = field(default_factory=dict)
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    response: str = "decision_function"
    """The estimator's method that gives the score."""
    gives_risk: bool = False
    """Whether `predict_proba` is a risk as it stands. Otherwise the score is calibrated."""
    cutoff: float | None = None
    """Its own cutoff on the score. Otherwise one is learned."""
    learns: bool = True
    """False for a published formula, whose scores on training rows are as honest as any."""
    out_of_bag: Callable[[Estimator, Floats], Floats] | None = None
    """Honest scores for its own training rows, which spare the inner fits when rows are independent."""
    columns: Callable[[Params], Sequence[str]] | None = None
    """For a method whose parameters name its inputs. It then gets them as a DataFrame."""
    reads_annotations: bool = False
    embeds_rows: Callable[[Estimator, Floats], bool] = lambda estimator, X: False
    weights: Callable[[Estimator], Floats | None] = linear_weights
    selected: Callable[[Estimator], Flags] | None = None
    """Which features a method that selects has kept."""
    notes: Callable[[Estimator], Sequence[str]] = lambda estimator: ()
    trusted: tuple[str, ...] = ()
    """Classes inside the fitted estimator that a model folder may hold."""
