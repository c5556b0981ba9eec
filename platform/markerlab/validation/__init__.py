"""Designs: how a sample is split, and how the splits' predictions become one figure."""

from markerlab.validation.bootstrap import Bootstrap
from markerlab.validation.cv import CrossValidation
from markerlab.validation.design import Design
from markerlab.validation.external import External
from markerlab.validation.holdout import Holdout
from markerlab.validation.leave_site_out import LeaveSiteOut
from markerlab.validation.permutation import Permutation

# The most external comes first: the first that a study uses ranks its methods by default.
DESIGNS: dict[str, type[Design]] = {
    design.name: design
    for design in (
        External,
        LeaveSiteOut,
        CrossValidation,
        Holdout,
        Bootstrap,
        Permutation,
    )
}
