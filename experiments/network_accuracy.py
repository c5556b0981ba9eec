"""The default network beside the true model, on five simulated cohorts split 70:30 as in the paper."""

import numpy as np
from simulate_survey import survey

from markerlab import stats
from markerlab.methods.risk_network import RiskNetwork
from markerlab.splits import Origin, holdout

print("| seed | true model | network | shortfall | epochs |")
for seed in range(1, 6):
    rng = np.random.default_rng(seed)
    people = survey(rng).drop(columns="period")
    y, truth = people.pop("lung_cancer").to_numpy(), people.pop("true_score").to_numpy()
    train, test = holdout(y, Origin.independent(len(y)), 0.3, rng)
    shares = people["race"].iloc[train].value_counts(normalize=True, ascending=True).cumsum()
    X = people.assign(race=people["race"].map(shares)).to_numpy(float)
    network = RiskNetwork(random_state=seed).fit(X[train], y[train])
    best, own = (stats.auc(y[test], s).estimate for s in (truth[test], network.decision_function(X[test])))
    print(f"| {seed} | {best:.4f} | {own:.4f} | {best - own:.4f} | {network.n_epochs_} |", flush=True)
