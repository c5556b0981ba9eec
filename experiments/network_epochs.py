"""Whether training the network four times as long costs AUC on NHIS 2017, on the folds of its study."""

from pathlib import Path

import numpy as np

from markerlab import stats
from markerlab.model.estimating import fit_estimator, prepare, prepare_training
from markerlab.study.prepared import Prepared

PAPER = {"penalty": 0, "momentum": 0, "max_epochs": 4000}

setup = Prepared.load(Path(__file__).with_name("hart_nhis_2017.yaml")).work[0].setup
recipe = setup.recipes["risk_network"]
for params in ({}, {"max_epochs": 4 * recipe.method.estimator().max_epochs, "tol": 0}, PAPER):
    aucs = []
    for split in setup.layouts["cv"].splits:
        training, test = (
            prepare_training(recipe, setup.sample.rows(split.train)),
            setup.sample.rows(split.test),
        )
        network = fit_estimator(recipe.method, params, training, split.fold)
        score = network.decision_function(prepare(recipe.method, training.preprocessor, test.table).X)
        aucs.append(stats.auc(test.y, score, site=test.origin.site).estimate)
    print(f"{params or 'defaults'}: AUC {np.mean(aucs):.4f}", flush=True)
