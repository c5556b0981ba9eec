"""RiskNetwork on 342,000 x 13 simulated rows, on one core: an epoch against JAX, a fit against MLPClassifier.

It needs jax, which Markerlab does not depend on: install it, or name a folder that holds it in JAX_FOLDER.
"""

import os
import sys
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits
from timing import best_time, report

from markerlab import stats
from markerlab.methods.risk_network import RiskNetwork
from markerlab.methods.risk_network.kernel import cost_and_gradient, in_blocks

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # before JAX starts its threads
threadpool_limits(1)
sys.path += [str(Path(__file__).parents[1]), os.environ.get("JAX_FOLDER", "")]
import jax  # noqa: E402
from simulate_survey import survey  # noqa: E402

ROWS, WIDTHS, SHORTFALL, PATIENCE = 342_000, np.array([13, 12, 12, 1]), 0.01, 20

people = survey(np.random.default_rng(1)).drop(columns="period")
y, truth = people.pop("lung_cancer").to_numpy() == 1, people.pop("true_score").to_numpy()
shares = people["race"][:ROWS].value_counts(normalize=True, ascending=True).cumsum()
X = people.assign(race=people["race"].map(shares)).to_numpy(float)
X = (X - X[:ROWS].min(axis=0)) / np.ptp(X[:ROWS], axis=0)


def rows_first(layers, inputs, case):
    for layer in layers:
        sums = inputs @ layer[:-1] + layer[-1]
        inputs = jax.nn.sigmoid(sums)
    return (jax.nn.softplus(sums[:, 0]) - case * sums[:, 0]).sum()


def features_first(layers, inputs, case):
    for layer in layers:
        sums = layer[:-1].T @ inputs + layer[-1][:, None]
        inputs = jax.nn.sigmoid(sums)
    return (jax.nn.softplus(sums[0]) - case * sums[0]).sum()


def epoch():
    """JAX gets the faster of two layouts."""
    layers = [np.random.default_rng(0).uniform(-1, 1, (a + 1, b)) for a, b in pairwise(WIDTHS)]
    flat, blocks = np.concatenate(layers, axis=None), in_blocks(X[:ROWS], y[:ROWS])
    ours, (cost, gradient) = best_time(lambda: cost_and_gradient(flat, WIDTHS, *blocks, False), 30)
    theirs = []
    for loss, inputs in ((rows_first, X[:ROWS]), (features_first, X[:ROWS].T)):
        step = jax.jit(jax.value_and_grad(loss))
        given = jax.tree.map(lambda a: jax.numpy.asarray(a, "float32"), (layers, inputs, y[:ROWS]))
        seconds, expected = best_time(lambda f=step, a=given: jax.block_until_ready(f(*a)), 30)
        np.testing.assert_allclose(cost, expected[0], rtol=1e-3)
        np.testing.assert_allclose(gradient, np.concatenate(expected[1], axis=None), rtol=5e-3, atol=1)
        theirs.append(seconds)
    report("RiskNetwork epoch, simulated 342,000 x 13", ours, "jitted float32 JAX", min(theirs))


def auc(score):
    return stats.auc(y[ROWS:], score).estimate


def network_time(target):
    for cap in (150, 200, 300, 450, 700, 1000, 1500):
        network = RiskNetwork(max_epochs=cap, random_state=0)
        seconds, _ = best_time(lambda n=network: n.fit(X[:ROWS], y[:ROWS]), 1)
        if auc(network.decision_function(X[ROWS:])) >= target:
            return seconds
    raise SystemExit(f"RiskNetwork did not reach an AUC of {target:.3f} in {cap} epochs.")


def peer_time(target, activation):
    """Adam on minibatches, stopped at the first epoch that reaches the target, or after PATIENCE seconds."""
    peer, spent = MLPClassifier((12, 12), activation, random_state=0), 0
    inputs = X[:ROWS].astype(np.float32)
    while spent < PATIENCE:
        start = time.perf_counter()
        peer.partial_fit(inputs, y[:ROWS], classes=[False, True])
        spent += time.perf_counter() - start
        if auc(peer.predict_proba(X[ROWS:])[:, 1]) >= target:
            return f"MLPClassifier, {activation}", spent
    return f"MLPClassifier, {activation}, not reached", spent


epoch()
target = auc(truth[ROWS:]) - SHORTFALL
peers = [peer_time(target, activation) for activation in ("logistic", "relu")]
ours = network_time(target)
for peer in peers:
    report(f"RiskNetwork.fit to an AUC of {target:.3f}, simulated 342,000 x 13", ours, *peer)
