"""The methods: scikit-learn estimators, each with a declaration of what it needs from a study."""

import importlib
import pkgutil

from markerlab.methods.boot_svm_rfe import BootSVMRFE
from markerlab.methods.brock import Brock
from markerlab.methods.column import ExistingTest
from markerlab.methods.combined import CombinedModel
from markerlab.methods.declaration import Method
from markerlab.methods.forest import Forest
from markerlab.methods.herder import Herder
from markerlab.methods.logistic import Logistic
from markerlab.methods.lome import LOME
from markerlab.methods.mayo import Mayo
from markerlab.methods.risk_network import RiskNetwork
from markerlab.methods.wda import WDA

# A module of this package is registered by having a `METHOD`.
_MODULES = [importlib.import_module(module.name) for module in pkgutil.iter_modules(__path__, f"{__name__}.")]
METHODS: dict[str, Method] = {
    module.METHOD.name: module.METHOD for module in _MODULES if hasattr(module, "METHOD")
}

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
