"""The methods: scikit-learn estimators, each with a declaration of what it needs from a study."""

import importlib
import pkgutil
from functools import cache
from typing import TYPE_CHECKING, Any

from markerlab.methods.declaration import Method

if TYPE_CHECKING:
    from markerlab.methods.boot_svm_rfe import BootSVMRFE
    from markerlab.methods.brock import Brock
    from markerlab.methods.column import ExistingTest
    from markerlab.methods.combined import CombinedModel
    from markerlab.methods.forest import Forest
    from markerlab.methods.herder import Herder
    from markerlab.methods.logistic import Logistic
    from markerlab.methods.lome import LOME
    from markerlab.methods.mayo import Mayo
    from markerlab.methods.risk_network import RiskNetwork
    from markerlab.methods.wda import WDA

    METHODS: dict[str, Method]

__all__ = [
    "LOME",
    "METHODS",
    "WDA",
    "BootSVMRFE",
    "Brock",
    "CombinedModel",
    "ExistingTest",
    "Forest",
    "Herder",
    "Logistic",
    "Mayo",
    "Method",
    "RiskNetwork",
]


@cache
def _registered() -> dict[str, Method]:
    """A module of this package is registered by having a `METHOD`."""
    modules = [importlib.import_module(one.name) for one in pkgutil.iter_modules(__path__, f"{__name__}.")]
    return {module.METHOD.name: module.METHOD for module in modules if hasattr(module, "METHOD")}


def __getattr__(name: str) -> Any:
    # Late, since scikit-learn takes a second to load and the registry's commands do without it.
    if name == "METHODS":
        return _registered()
    if name in __all__:
        return next(m.estimator for m in _registered().values() if m.estimator.__name__ == name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
