"""What the published clinical scores share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar, Self

from numpy.typing import ArrayLike

from markerlab.errors import FitError
from markerlab.methods.declaration import RAW, Method
from markerlab.methods.equation import TRUSTED, Equation, EquationClassifier, Sum

Factor = str | int | None
YES_NO = (0, 1)


def _bound(formula: Sum, columns: Mapping[str, str]) -> Sum:
    terms = [
        replace(term, of=_bound(term.of, columns) if isinstance(term.of, Sum) else columns[term.of])
        for term in formula.terms
        if isinstance(term.of, Sum) or term.of in columns
    ]
    return replace(formula, terms=tuple(terms))


class Formula(EquationClassifier):
    """Each parameter names its column; None takes a risk factor that was not recorded as absent.

    `fit` learns nothing. A row with a missing input gets no risk.
    """

    _learns = False
    formula: ClassVar[Sum]
    """In terms of the parameters, as are the next two."""
    codes: ClassVar[Mapping[str, tuple[int, ...]]]
    built_on: ClassVar[Mapping[str, tuple[float, float]]]

    @classmethod
    def equation(cls, given: Mapping[str, str | None]) -> Equation:
        """The formula in terms of these columns."""
        columns = {term: column for term, column in given.items() if column is not None}
        score = cls.formula.name
        for term in ("age", "diameter_mm"):
            if term not in columns:
                raise FitError(f"The {score} model needs `{term}`. Name its column.")
        ranges = tuple(
            (columns[term], low, high, f"{columns[term]} is outside the {score} model's {low} to {high}")
            for term, (low, high) in cls.built_on.items()
        )
        codes = {columns[term]: codes for term, codes in cls.codes.items() if term in columns}
        return Equation(_bound(cls.formula, columns), codes, ranges)

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._training_data(X, y)
        given = {term: column for term, column in self.get_params().items() if column is not None}
        self.equation_ = self.equation({term: self._names[self._position(c)] for term, c in given.items()})
        return self

    @classmethod
    def method(cls) -> Method:
        return Method(
            cls.__name__.lower(),
            cls,
            cls.__module__,
            preprocessing=RAW,
            gives_risk=True,
            learns=False,
            columns=lambda params: [str(params[t]) for t in cls.formula.inputs if params[t] is not None],
            row_notes=cls.out_of_range,
            trusted=TRUSTED,
        )
