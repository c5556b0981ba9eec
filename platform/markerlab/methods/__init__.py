"""The methods: scikit-learn estimators, each with a declaration of what it needs from a study."""

from markerlab.methods import (
    boosting,
    boot_svm_rfe,
    column,
    ensemble,
    forest,
    linear,
    logistic,
    mayo,
    svm,
    wda,
)
from markerlab.methods.boot_svm_rfe import BootSVMRFE
from markerlab.methods.column import ExistingTest
from markerlab.methods.declaration import Method
from markerlab.methods.logistic import Logistic
from markerlab.methods.mayo import Mayo
from markerlab.methods.wda import WDA

METHODS: dict[str, Method] = {
    module.METHOD.name: module.METHOD
    for module in (
        wda,
        boot_svm_rfe,
        mayo,
        column,
        logistic,
        linear,
        svm,
        forest,
        boosting,
        ensemble,
    )
}

__all__ = ["METHODS", "WDA", "BootSVMRFE", "ExistingTest", "Logistic", "Mayo", "Method"]
