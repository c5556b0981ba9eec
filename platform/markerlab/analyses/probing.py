"""What the analyses share that look inside the primary design's own fits."""

from collections.abc import Hashable

from pydantic import Field

from markerlab.analyses.analysis import Analysis
from markerlab.analyses.evidence import Setup
from markerlab.engine.task import Probe, Split, Task
from markerlab.errors import PlanError, suggest
from markerlab.methods import lome
from markerlab.model.recipe import Recipe
from markerlab.planfile import Several


def is_lome(recipe: Recipe) -> bool:
    """One equation, or a panel of them."""
    equations = recipe.members.values() if recipe.method.combines == "margin" else [recipe]
    return all(one.method.name == lome.METHOD.name for one in equations)


class Probing(Analysis):
    methods: Several[str] | None = Field(None, min_length=1)

    def probing(
        self, setup: Setup, probe: Probe, splits: list[Split] | None = None, *, lome_only: bool = False
    ) -> dict[Hashable, list[Task]]:
        suited = {label: r for label, r in setup.recipes.items() if not lome_only or is_lome(r)}
        if not suited:
            raise PlanError(f"No method is LOME. Add `lome` to the methods, or remove {self.name}.")
        for label in set(self.methods or ()) - suited.keys():
            raise PlanError(f"'{label}' is no method for {self.name}. {suggest(label, suited)}", ("methods",))
        splits = splits or setup.layouts[setup.primary].splits
        return {
            label: [Task(suited[label], split, setup.seed, probe) for split in splits]
            for label in self.methods or suited
        }
