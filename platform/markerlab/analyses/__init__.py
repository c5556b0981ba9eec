"""Analyses: each turns a contrast's evidence into tables, and draws its figures from those tables.

A subclass of `Analysis` that has a `name`, in any module of this package, is registered by being here.
"""

import importlib
import pkgutil

from markerlab.analyses.analysis import Analysis

_FOUND = {
    kind
    for module in pkgutil.iter_modules(__path__, f"{__name__}.")
    for kind in vars(importlib.import_module(module.name)).values()
    if isinstance(kind, type) and issubclass(kind, Analysis) and hasattr(kind, "name")
}
ANALYSES = {kind.name: kind for kind in sorted(_FOUND, key=lambda kind: (kind.order, kind.name))}
