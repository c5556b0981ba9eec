"""The declaration of a method that selects among the features that it is given."""

from collections.abc import Callable
from dataclasses import dataclass

from markerlab.methods.declaration import Method, Params


@dataclass(frozen=True, kw_only=True)
class Selecting(Method):
    whole_panel: Callable[[int], Params]
    """The parameters with which it keeps all of a panel of so many features."""
