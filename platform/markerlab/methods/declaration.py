"""What a study must know about a method, beyond its estimator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BeforeValidator, Field, model_validator

from markerlab.arrays import Flags, Floats, Ints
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
    """A category becomes 0/1 `indicators`, or the `numbers` that its levels read as.

    With `frequency`, one of over two levels becomes its level's share of the training rows plus the shares
    of all rarer levels. `range` scales the training rows to between 0 and 1.
    """

    categories: Literal["indicators", "numbers", "frequency"] = "indicators"
    impute: bool = True
    scale: Literal["none", "standard", "range"] = "standard"


RAW = Preprocessing(categories="numbers", impute=False, scale="none")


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
    unless_final: Params = field(default_factory=dict)
    """Parameters for every fit but the final one, which switch off work that no score depends on."""
    space: Mapping[str, Dimension] = field(default_factory=dict)
    retune: Callable[[Estimator, Params, Any, Ints], Estimator | None] | None = None
    """From an estimator fitted on (X, y), a new one for other parameters; None if that takes a whole fit."""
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
    expand: Callable[[Params, Callable[[Sequence[str]], Sequence[str]]], Params] | None = None
    """Its parameters with groups and wildcards spelled out, by a function that finds their features."""
    reads_annotations: bool = False
    combines: Literal["log_odds", "margin"] | None = None
    """For a model made of models: it takes each one's log odds, or its score less its cutoff."""
    embeds_rows: Callable[[Estimator, Floats], bool] = lambda estimator, X: False
    weights: Callable[[Estimator], Floats | None] = linear_weights
    selected: Callable[[Estimator], Flags] | None = None
    """Which features a method that selects has kept."""
    whole_panel: Callable[[int], Params] | None = None
    """The parameters with which a method that selects keeps all of a panel of so many features."""
    ranking: Callable[[Estimator], Ints] | None = None
    """Each feature's rank, 1 being best. Otherwise the final model's features are ranked by weight."""
    details: Callable[[Estimator], Mapping[str, ArrayLike]] = lambda estimator: {}
    """More columns about the final model's features, such as p-values."""
    row_notes: Callable[[Estimator, Any], Mapping[str, Flags]] | None = None
    """Remarks on the rows being scored, each with the rows that it concerns."""
    notes: Callable[[Estimator], Sequence[str]] = lambda estimator: ()
    trusted: tuple[str, ...] = ()
    """Classes inside the fitted estimator that a model folder may hold."""
