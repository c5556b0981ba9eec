"""The Optuna search inside one training set. Trials run one after another, so a seed repeats them exactly."""

import math
from typing import Any

from markerlab.errors import FitError
from markerlab.fingerprint import fingerprint
from markerlab.methods.declaration import Dimension
from markerlab.model.inner import InnerFolds, Trial
from markerlab.model.recipe import Recipe


def _suggest(trial: Any, name: str, range_: Dimension) -> Any:
    if range_.choices:  # by position, because Optuna takes only plain values as choices
        return range_.choices[trial.suggest_categorical(name, range(len(range_.choices)))]
    whole = isinstance(range_.low, int) and isinstance(range_.high, int)
    return (trial.suggest_int if whole else trial.suggest_float)(
        name, range_.low, range_.high, log=range_.log
    )


def search(
    recipe: Recipe, folds: InnerFolds, trials: int, on_risk: bool, seed: int
) -> tuple[Trial, list[dict[str, Any]]]:
    """The best trial, and a record of each. A risk is judged by log loss and a score by AUC."""
    import optuna  # scoring does without it

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    objective, measure, sign = ("log_loss", folds.log_loss, 1) if on_risk else ("auc", folds.auc, -1)
    study = optuna.create_study(direction="minimize", sampler=optuna.samplers.TPESampler(seed=seed))
    best, least = None, math.inf
    failure: Exception = FitError("No trial of the search could be judged. Give the method more subjects.")
    values: dict[str, float] = {}
    records: list[dict[str, Any]] = []
    for number in range(trials):
        asked = study.ask()
        point = {name: _suggest(asked, name, range_) for name, range_ in sorted(recipe.space.items())}
        if (key := fingerprint(point)) not in values:  # samplers come back to the same points
            try:
                trial = folds.try_out({**recipe.params, **point})
                values[key] = measure(trial)
            except ValueError as error:  # a space may hold combinations that the estimator refuses
                values[key], failure = math.nan, error
            if sign * values[key] < least:
                best, least, chosen = trial, sign * values[key], number
        if math.isnan(values[key]):
            study.tell(asked, state=optuna.trial.TrialState.FAIL)
        else:
            study.tell(asked, sign * values[key])
        records.append({"trial": number + 1, "objective": objective, "value": values[key], "params": point})
    if best is None:
        raise failure
    return best, [record | {"chosen": number == chosen} for number, record in enumerate(records)]
