"""A model as an equation in the measurements' own units: what is computed, printed and exported."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from markerlab.arrays import Flags, Floats
from markerlab.errors import FitError
from markerlab.methods.binary import RiskClassifier, weighted_sum
from markerlab.stats.splines import cubes

Columns = Mapping[str, Floats]
Shape = Literal["linear", "log", "inverse_root", "equals"]

# Each is also in report/calculator.html.
_SHAPES: dict[Shape, tuple[str, Callable[[Floats, float], Floats]]] = {
    "linear": ("{x}", lambda x, at: x),
    "log": ("ln(max({x}, {at}))", lambda x, at: np.log(np.maximum(x, at))),
    "inverse_root": ("(max({x}, 1) / {at})^-0.5", lambda x, at: (np.maximum(x, 1) / at) ** -0.5),
    "equals": ("({x} == {at})", lambda x, at: np.where(np.isnan(x), x, x == at)),
}


def signed(number: float) -> str:
    return f"{'-' if number < 0 else '+'} {abs(number):.10g}"


@dataclass(frozen=True)
class Term:
    """weight * (shape(x) - centre), plus a weighted cube past each knot. x is a column, or another sum."""

    weight: float
    of: "str | Sum"
    shape: Shape = "linear"
    at: float = 0.0
    centre: float = 0.0
    knots: tuple[float, ...] = ()
    cube_weights: tuple[float, ...] = ()

    def value(self, columns: Columns) -> Floats:
        x = columns[self.of] if isinstance(self.of, str) else self.of.value(columns)
        value = self.weight * (_SHAPES[self.shape][1](x, self.at) - self.centre)
        if self.knots:
            value += weighted_sum(cubes(x, np.array(self.knots)), np.array(self.cube_weights))
        return np.asarray(value)

    def __str__(self) -> str:
        name = self.of if isinstance(self.of, str) else f"[{self.of.name}]"
        x = _SHAPES[self.shape][0].format(x=name, at=f"{self.at:.10g}")
        x = f"({x} {signed(-self.centre)})" if self.centre else x
        bends = zip(self.cube_weights, self.knots, strict=True)
        return f"{signed(self.weight)} * {x}" + "".join(
            f" {signed(weight)} * max({name} {signed(-knot)}, 0)^3" for weight, knot in bends
        )


@dataclass(frozen=True)
class Sum:
    """With `as_risk`, the sum is log odds, and the value is their risk."""

    name: str
    intercept: float
    terms: tuple[Term, ...]
    as_risk: bool = False

    def value(self, columns: Columns) -> Floats:
        total = np.full(len(next(iter(columns.values()))), float(self.intercept))
        for term in self.terms:
            total += term.value(columns)
        return np.asarray(expit(total)) if self.as_risk else total

    def steps(self) -> Iterator["Sum"]:
        """The sums that it needs, then itself."""
        for term in self.terms:
            if isinstance(term.of, Sum):
                yield from term.of.steps()
        yield self

    @property
    def inputs(self) -> list[str]:
        used = (term.of for step in self.steps() for term in step.terms)
        return list(dict.fromkeys(name for name in used if isinstance(name, str)))

    def __str__(self) -> str:
        text = " ".join([f"{self.intercept:.10g}", *map(str, self.terms)])
        text = text.removeprefix("0 + ").removeprefix("1 * ")
        return f"[{self.name}] = " + (f"expit({text})" if self.as_risk else text)


@dataclass(frozen=True)
class Equation:
    log_odds: Sum
    codes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """The only values that some columns may hold."""
    ranges: tuple[tuple[str, float, float, str], ...] = ()
    """A column, the lowest and highest values that a score was built on, and the remark for others."""
    fills: dict[str, float] = field(default_factory=dict)
    """What stands in for a gap. Without it, the row has no value."""

    def value(self, columns: Columns) -> Floats:
        for name, codes in self.codes.items():
            if not (np.isin(columns[name], codes) | np.isnan(columns[name])).all():
                allowed = f"{', '.join(map(str, codes[:-1]))} or {codes[-1]}"
                raise FitError(f"`{name}` must be {allowed}, and is not. Recode it.")
        filled = {n: np.where(np.isnan(columns[n]), fill, columns[n]) for n, fill in self.fills.items()}
        return self.log_odds.value({**columns, **filled})

    @property
    def gaps(self) -> list[str]:
        """A line on `fills`, if there are any."""
        fills = ", ".join(f"{name} {fill:.10g}" for name, fill in self.fills.items())
        return [f"If missing: {fills}"] * bool(fills)

    def __str__(self) -> str:
        return "\n".join([*map(str, self.log_odds.steps()), *self.gaps])


class EquationClassifier(RiskClassifier):
    """A subclass's `fit` sets `equation_`. The columns of an array are called x0, x1, ..."""

    _allows_gaps = True
    equation_: Equation

    @property
    def _names(self) -> list[str]:
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{position}" for position in range(self.n_features_in_)]

    def _columns(self, X: Any) -> Columns:
        values = self._scoring_data(X)
        return dict(zip(self._names, values.T, strict=True))

    def decision_function(self, X: ArrayLike) -> Floats:
        columns = self._columns(X)
        return self.equation_.value(columns)

    def out_of_range(self, X: ArrayLike) -> dict[str, Flags]:
        """Remarks on rows unlike those that a published score was built on."""
        columns = self._columns(X)
        return {
            remark: (columns[name] < low) | (columns[name] > high)
            for name, low, high, remark in self.equation_.ranges
        }


TRUSTED = tuple(f"{__name__}.{kind.__name__}" for kind in (Term, Sum, Equation))
