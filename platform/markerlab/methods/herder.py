"""The Mayo model updated by a PET scan (Herder et al., 2005)."""

from dataclasses import replace

from markerlab.methods.equation import Sum, Term
from markerlab.methods.formula import Factor, Formula
from markerlab.methods.mayo import Mayo

UPTAKE = {1: 2.322, 2: 4.617, 3: 4.771}


class Herder(Formula):
    """Mayo's inputs, and `uptake`: 0 none, 1 faint, 2 moderate, 3 intense."""

    formula = Sum(
        "Herder",
        -4.739,
        (
            Term(3.691, replace(Mayo.formula, as_risk=True)),
            *(Term(weight, "uptake", "equals", grade) for grade, weight in UPTAKE.items()),
        ),
    )
    codes = dict(Mayo.codes) | {"uptake": (0, *UPTAKE)}
    built_on = Mayo.built_on

    def __init__(
        self,
        age: str | int = "age",
        smoker: Factor = "smoker",
        cancer_history: Factor = "cancer_history",
        diameter_mm: str | int = "diameter_mm",
        spiculation: Factor = "spiculation",
        upper_lobe: Factor = "upper_lobe",
        uptake: Factor = "uptake",
    ) -> None:
        self.age = age
        self.smoker = smoker
        self.cancer_history = cancer_history
        self.diameter_mm = diameter_mm
        self.spiculation = spiculation
        self.upper_lobe = upper_lobe
        self.uptake = uptake


METHOD = Herder.method()
