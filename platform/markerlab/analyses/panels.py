"""Any method, refitted on some of its own best features. This runs on workers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from markerlab.analyses.single_features import separation
from markerlab.arrays import Floats
from markerlab.cohort.cohort import Sample
from markerlab.engine.task import Probe, Task
from markerlab.model.encoding import Encoder
from markerlab.model.estimating import fit_estimator, prepare_training
from markerlab.model.fitting import fit_model
from markerlab.model.model import Model
from markerlab.model.recipe import Recipe
from markerlab.stats.discrimination import concordance

Sizes = Annotated[tuple[Annotated[int, Field(ge=1, le=1000)], ...], Field(min_length=1, max_length=100)]
SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30)


def indivisible(recipe: Recipe) -> str:
    """Why a method cannot be given a panel, if it cannot."""
    named = recipe.method.columns or any(map(indivisible, recipe.members.values()))
    return "names its inputs, so it cannot do with fewer" if named else ""


def sizes_for(recipe: Recipe, sizes: Sequence[int]) -> tuple[int, ...]:
    """A size beyond the method's features stands for all of them."""
    return tuple(sorted({min(size, len(recipe.inputs)) for size in sizes}))


def _restricted(recipe: Recipe, panel: set[str]) -> Recipe:
    inputs = tuple(name for name in recipe.inputs if name in panel)
    members = {label: _restricted(m, panel) for label, m in recipe.members.items() if panel & set(m.inputs)}
    return replace(recipe, inputs=inputs, log=tuple(n for n in recipe.log if n in panel), members=members)


def _sources(encoder: Encoder) -> list[str]:
    """The input behind each of an estimator's columns."""
    indicators = [
        replace(encoder, inputs=(name,), seen={name: levels}) for name, levels in encoder.seen.items()
    ]
    return [*encoder.plain, *(one.inputs[0] for one in indicators for _ in one.names)]


@dataclass(frozen=True)
class Ranked:
    """A method's inputs, best first, and those it selected. `recipe` has the searched settings fixed."""

    recipe: Recipe
    order: list[str]
    selected: list[str]

    @classmethod
    def fit(cls, recipe: Recipe, sample: Sample, seed: int) -> Self:
        """By the method's own ranking; else by its weights; else by each feature's own AUC."""
        method, training = recipe.method, prepare_training(recipe, sample)
        merit: Floats | None = None
        kept = np.empty(0, dtype=int)
        sources = np.array(_sources(training.preprocessor.encoder))
        if not recipe.members:
            if recipe.search:
                model = fit_model(recipe, sample, seed).model
                estimator, recipe = model.estimator, replace(recipe, params=model.params, search=None)
            else:
                estimator = fit_estimator(method, recipe.params, training, seed)
            merit = 1 / method.ranking(estimator) if method.ranking else method.weights(estimator)
            kept = np.flatnonzero(method.selected(estimator)) if method.selected else kept
        if merit is None or len(merit) != len(sources):
            merit = separation(np.asarray(training.rows.X), sample)
        best = np.argsort(-np.abs(merit), kind="stable")
        return cls(recipe, *(list(dict.fromkeys(sources[some].tolist())) for some in (best, kept)))

    def refit(self, panel: Sequence[str], train: Sample, seed: int) -> Model:
        recipe = _restricted(self.recipe, set(panel))
        if recipe.method.whole_panel:
            columns = len(Encoder.fit(train.table.select(panel), "indicators").names)
            recipe = replace(recipe, params={**recipe.params, **recipe.method.whole_panel(columns)})
        return fit_model(recipe, train, seed).model


def judge(model: Model, test: Sample) -> list[float]:
    """AUC within sites, and accuracy at the model's cutoff, among the subjects that get a score."""
    score = model.score(test.table, test.origin)
    first, score = test.origin.first[~np.isnan(score)], score[~np.isnan(score)]
    case = test.y[first] == 1
    accuracy = float(np.mean((score > model.cutoff) == case)) if len(case) else np.nan
    return [concordance(case, score, test.origin.site[first]), accuracy]


class Spans(Probe):
    """Ranks on the training rows, and judges the panel between each pair of positions in that ranking."""

    needs_model = False

    spans: tuple[tuple[int, int], ...]

    @classmethod
    def best(cls, sizes: Sequence[int]) -> Self:
        return cls(spans=tuple((0, size) for size in sizes))

    def measure(self, task: Task, train: Sample, test: Sample, model: Model | None) -> list[list[float]]:
        ranked = Ranked.fit(task.recipe, train, task.seed)
        return [judge(ranked.refit(ranked.order[a:b], train, task.seed), test) for a, b in self.spans]
