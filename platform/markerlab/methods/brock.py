"""The full Brock model, with spiculation, for a nodule found at screening (McWilliams et al., 2013)."""

from markerlab.methods.equation import Sum, Term
from markerlab.methods.formula import YES_NO, Factor, Formula

IF_PRESENT = {
    "female": 0.6011,
    "family_history": 0.2961,
    "emphysema": 0.2953,
    "nonsolid": -0.1276,
    "part_solid": 0.3770,
    "upper_lobe": 0.6581,
    "spiculation": 0.7729,
}
BUILT_ON = {"age": (50, 75), "diameter_mm": (1, 30)}


class Brock(Formula):
    """`count` is the number of nodules; None takes the model's centre, 4. Under 1 mm counts as 1 mm."""

    formula = Sum(
        "Brock",
        -6.7892,
        (
            Term(0.0287, "age", centre=62),
            Term(-5.3854, "diameter_mm", "inverse_root", 10, centre=1.58113883),
            Term(-0.0824, "count", centre=4),
            *(Term(weight, of) for of, weight in IF_PRESENT.items()),
        ),
    )
    codes = dict.fromkeys(IF_PRESENT, YES_NO)
    built_on = BUILT_ON

    def __init__(
        self,
        age: str | int = "age",
        female: Factor = "female",
        family_history: Factor = "family_history",
        emphysema: Factor = "emphysema",
        diameter_mm: str | int = "diameter_mm",
        nonsolid: Factor = "nonsolid",
        part_solid: Factor = "part_solid",
        upper_lobe: Factor = "upper_lobe",
        count: Factor = "count",
        spiculation: Factor = "spiculation",
    ) -> None:
        self.age = age
        self.female = female
        self.family_history = family_history
        self.emphysema = emphysema
        self.diameter_mm = diameter_mm
        self.nonsolid = nonsolid
        self.part_solid = part_solid
        self.upper_lobe = upper_lobe
        self.count = count
        self.spiculation = spiculation


METHOD = Brock.method()
