import numpy as np
from pydantic import Field

from markerlab.arrays import Flags
from markerlab.cohort.cohort import Sample
from markerlab.cohort.contract import level_key
from markerlab.engine.task import Split
from markerlab.errors import PlanError, suggest
from markerlab.planfile import Several
from markerlab.validation.design import Design, Layout


class External(Design):
    """The final model itself, tested on sites that nothing else has seen."""

    name = "external"
    title = "external validation"

    sites: Several[str] = Field(min_length=1)

    def reserved(self, sample: Sample) -> Flags:
        codes = {level_key(site): code for code, site in enumerate(sample.sites)}
        for site in self.sites:
            if level_key(site) not in codes:
                raise PlanError(f"The data have no site '{site}'. {suggest(site, sample.sites)}", ("sites",))
        return np.isin(sample.origin.site, [codes[level_key(site)] for site in self.sites])

    def lay_out(self, sample: Sample, final: Split, rng: np.random.Generator) -> Layout:
        if not len(final.test):
            raise PlanError("These sites have no subject of this contrast. Name other sites.", ("sites",))
        return Layout([final])
