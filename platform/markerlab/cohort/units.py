"""A site's units as the contract's."""

from functools import cache
from typing import Any

from markerlab.cohort.rules import Column, Local


@cache
def _registry() -> Any:
    import pint  # slow, and most contracts convert nothing

    registry: Any = pint.UnitRegistry()
    registry.define("international_unit = [activity] = IU")
    return registry


@cache
def _line(unit: str, target: str, molar_mass: float | None) -> tuple[float, float]:
    quantity = _registry().Quantity
    chemistry = {"mw": quantity(molar_mass, "g/mol")} if molar_mass else {}
    try:
        zero, one = (
            quantity(value, unit).to(target, *["chemistry"][: len(chemistry)], **chemistry).magnitude
            for value in (0.0, 1.0)
        )
    except Exception as error:  # pint's parser raises errors of many types
        raise ValueError(
            f"'{unit}' cannot be converted to '{target}'. Check both units, give the column a `molar_mass` "
            "in g/mol, or give the site a `factor` to multiply by."
        ) from error
    return one - zero, zero


def conversion(local: Local, rule: Column) -> tuple[float, float]:
    """The slope and the offset. Raises ValueError if there are none."""
    if local.factor or local.unit in ("", rule.unit):
        return local.factor or 1.0, 0.0
    return _line(local.unit, rule.unit, rule.molar_mass)
