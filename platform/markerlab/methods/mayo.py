"""The Mayo Clinic model for a solitary pulmonary nodule (Swensen et al., 1997)."""

from markerlab.methods.equation import Sum, Term
from markerlab.methods.formula import YES_NO, Factor, Formula

PER_UNIT = {"age": 0.0391, "diameter_mm": 0.1274}
IF_PRESENT = {"smoker": 0.7917, "cancer_history": 1.3388, "spiculation": 1.0407, "upper_lobe": 0.7838}
BUILT_ON = {"diameter_mm": (4, 30)}


class Mayo(Formula):
    """`smoker` is ever having smoked; `cancer_history` is an extrathoracic cancer over 5 years ago."""

    formula = Sum("Mayo", -6.8272, tuple(Term(weight, of) for of, weight in (PER_UNIT | IF_PRESENT).items()))
    codes = dict.fromkeys(IF_PRESENT, YES_NO)
    built_on = BUILT_ON

    def __init__(
        self,
        age: str | int = "age",
        smoker: Factor = "smoker",
        cancer_history: Factor = "cancer_history",
        diameter_mm: str | int = "diameter_mm",
        spiculation: Factor = "spiculation",
        upper_lobe: Factor = "upper_lobe",
    ) -> None:
        self.age = age
        self.smoker = smoker
        self.cancer_history = cancer_history
        self.diameter_mm = diameter_mm
        self.spiculation = spiculation
        self.upper_lobe = upper_lobe


METHOD = Mayo.method()
