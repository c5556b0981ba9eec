"""Forest against RandomForestClassifier on one core: a fit, its out-of-bag scores, and scores for every row.

Needs MARKERLAB_DATA.
"""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits
from timing import best_time, report

from markerlab import stats
from markerlab.methods import METHODS, Forest
from markerlab.model.estimating import prepare_training
from markerlab.model.recipe import Recipe
from markerlab.study.prepared import Prepared

EXPERIMENTS = Path(__file__).parents[1]
STUDIES = {"nodules_4sites": 500, "rai_colon_genes": 500, "lee_arcene": 500, "lee_crc_microbiome": 500}
STUDIES |= {"hart_nhis_2017": 100}


def cohorts():
    for study, trees in STUDIES.items():
        prepared = Prepared.load(EXPERIMENTS / f"{study}.yaml")
        sample = prepared.work[0].setup.sample
        training = prepare_training(Recipe(METHODS["forest"], tuple(prepared.cohort.features)), sample)
        yield f"`{prepared.cohort.contract.name}`", training.rows.X, sample.y, trees
    survey = runpy.run_path(EXPERIMENTS / "simulate_survey.py")["survey"]
    people = survey(np.random.default_rng(1)).drop(columns=["period", "true_score"])[:342_000]
    y = people.pop("lung_cancer").to_numpy()
    yield "simulated", people.assign(race=pd.factorize(people["race"])[0]).to_numpy(float), y, 50


def ours(X, y, trees):
    forest = Forest(trees, random_state=0).fit(X, y)
    forest.predict_proba(X)
    return forest.out_of_bag(X)


def theirs(X, y, trees):
    forest = RandomForestClassifier(trees, oob_score=True, random_state=0).fit(X, y)
    forest.predict_proba(X)
    return forest.oob_decision_function_[:, 1]


if __name__ == "__main__":
    threadpool_limits(1)
    for name, X, y, trees in cohorts():
        timed = [best_time(lambda f=work, a=(X, y, trees): f(*a), 2) for work in (ours, theirs)]
        aucs = " and ".join(f"{stats.auc(y, score).estimate:.3f}" for _, score in timed)
        what = f"Forest of {trees} trees, {name} {len(X):,} x {X.shape[1]:,} (out-of-bag AUCs {aucs})"
        report(what, timed[0][0], "RandomForestClassifier", timed[1][0])
