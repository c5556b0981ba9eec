"""The methods: scikit-learn estimators, each with a declaration of what it needs from a study."""

from markerlab.methods import boosting, column, ensemble, forest, linear, logistic, mayo, svm, wda
from markerlab.methods.column import ExistingTest
from markerlab.methods.declaration import Method
from markerlab.methods.logistic import Logistic
from markerlab.methods.mayo import Mayo
from markerlab.methods.wda import WDA

METHODS: dict[str, Method] = {
    module.METHOD.name: module.METHOD
    for module in (
        wda,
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

__all__ = ["METHODS", "WDA", "ExistingTest", "Logistic", "Mayo", "Method"]
