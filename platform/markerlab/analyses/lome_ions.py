from collections.abc import Hashable, Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from markerlab.analyses.analysis import Extra, Tables
from markerlab.analyses.canvas import Canvas, wrapped
from markerlab.analyses.evidence import Evidence, Setup
from markerlab.analyses.probing import Probing
from markerlab.cohort.cohort import Sample
from markerlab.cohort.spectra.ions import mass_of
from markerlab.engine.task import Probe, Split, Task
from markerlab.errors import PlanError
from markerlab.model.model import Model

KEYS = ["method", "equation"]
PERFORMANCE = ["sensitivity", "specificity", "merged_sensitivity", "merged_specificity"]
COLUMNS = {
    "lome_sets": ["A1", "A2", "A0", "candidates", "groups", "assembled", "ions"],
    "lome_groups": ["group", "ions", "assembled", *PERFORMANCE],
    "lome_ions": ["feature", "group", "weight"],
}


def _described(model: Model) -> dict[str, list[Any]]:
    lome, names = model.estimator, model.preprocessor.encoder.names
    group_of = {ion: number for number, group in enumerate(lome.groups_, 1) for ion in group}
    weights = lome.weights_[lome.features_]
    weights = weights / np.sqrt(np.mean(weights**2)) if len(weights) else weights
    counts = len(lome.candidates_), len(lome.groups_), lome.n_groups_, len(weights)
    groups = enumerate(zip(lome.groups_, lome.group_performance_.tolist(), strict=True), 1)
    ions = sorted(zip(lome.features_.tolist(), weights.tolist(), strict=True), key=lambda one: -abs(one[1]))
    return {
        "lome_sets": [[*lome.set_sizes_, *counts]],
        "lome_groups": [[n, len(group), n <= lome.n_groups_, *figures] for n, (group, figures) in groups],
        "lome_ions": [[names[ion], group_of.get(ion), weight] for ion, weight in ions],
    }


class Contents(Probe):
    """The rows of each table, with the equation's name in front."""

    def measure(self, task: Task, train: Sample, test: Sample, model: Model | None) -> dict[str, list[Any]]:
        assert model
        parts = {name: _described(one) for name, one in (model.members or {"": model}).items()}
        return {table: [[name, *row] for name in parts for row in parts[name][table]] for table in COLUMNS}


class LomeIons(Probing):
    name = "lome_ions"
    title = "LOME's groups and ions"
    caption = (
        "The final model. The groups were chosen on the subjects that their figures describe, so these "
        "flatter. Weights are rescaled to a mean square of 1. A matching mass is a lead, not an identity."
    )
    order = 91
    shown = ("lome_sets", "lome_matches")

    masses: dict[str, Annotated[float, Field(gt=0, allow_inf_nan=False)]] = Field(default_factory=dict)
    ppm: float = Field(100, gt=0, le=50_000)

    def tasks(self, setup: Setup) -> dict[Hashable, list[Task]]:
        if self.masses and np.isnan([*map(mass_of, setup.cohort.features)]).all():
            raise PlanError("No feature is named by its mass, such as mz169.065. Rename them.", ("masses",))
        everyone = Split(setup.final.train, setup.final.test[:0])  # the final model's rows, and so its seed
        return self.probing(setup, Contents(), [everyone], lome_only=True)

    def _matches(self, ions: pd.DataFrame) -> pd.DataFrame:
        names, masses = list(self.masses), np.array(list(self.masses.values()))
        rows: list[Sequence[Any]] = []
        for method, equation, feature in ions[[*KEYS, "feature"]].itertuples(index=False):
            error = (mass_of(feature) / masses - 1) * 1e6
            near = sorted(np.flatnonzero(abs(error) <= self.ppm), key=abs(error).__getitem__)
            rows += [(method, equation, feature, names[n], masses[n], error[n]) for n in near]
        return pd.DataFrame(rows, columns=[*KEYS, "feature", "match", "mass", "error_ppm"])

    def tables(self, evidence: Evidence, extra: Extra) -> Tables:
        if not extra:
            return {}
        tables = {
            name: pd.DataFrame(
                [[label, *row] for label, done in extra.items() for row in done[0][1].probed[name]],
                columns=[*KEYS, *columns],
            )
            for name, columns in COLUMNS.items()
        }
        return tables | ({"lome_matches": self._matches(tables["lome_ions"])} if self.masses else {})

    def draw(self, tables: Tables, canvas: Canvas) -> None:
        ions, groups = (tables[name].groupby(KEYS, sort=False) for name in ("lome_ions", "lome_groups"))
        if not len(ions):
            return
        with canvas.figure(self.name, (4.2, 2.6), 2 * len(ions), 2) as panels:
            for left, right, (key, own) in zip(panels[::2], panels[1::2], ions, strict=True):
                found, colour = groups.get_group(key), canvas.colour(str(key[0]))
                alone, merged = found[PERFORMANCE].to_numpy().reshape(-1, 2, 2).mean(axis=2).T
                left.plot(found["group"], merged, color="0.4", label="with all better groups")
                left.scatter(found["group"], alone, 12, np.where(found["assembled"], colour, "0.75"))
                left.set(xlabel="Group (assembled ones in colour)", ylabel="Training balanced accuracy")
                left.locator_params(axis="x", integer=True, min_n_ticks=1)
                left.set_title(wrapped(": ".join(filter(None, map(str, key))), 40))
                left.legend(loc="lower left")
                masses = own["feature"].map(mass_of)
                known = masses.notna().all()
                right.vlines(masses if known else np.arange(len(own)) + 1, 0, own["weight"], colour)
                right.axhline(0, color="0.6", linewidth=0.8)
                right.locator_params(axis="x", integer=True, min_n_ticks=1)
                right.set(xlabel="m/z" if known else "Ion, by rank", ylabel="Weight")
