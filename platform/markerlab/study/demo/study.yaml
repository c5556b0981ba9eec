# The analysis plan. Edit it and run it again: only what changed is computed.
name: demo
description: Simulated data. Four invented sites, at which markers 1 to 4 carry signal.
contract: contract.yaml
data: [north.csv, south.csv, east.csv, west.csv]
seed: 1
contrasts:
  cancer: {case: [cancer], control: [benign]}
methods:
  mayo: {}  # the published clinical model; the columns here have its parameters' names
  wda: {features: [markers]}
  logistic: {log: [markers], search: {trials: 10}}
  forest: {params: {n_estimators: 200}}
compare_to: mayo
validation:
  cv: {folds: 5, repeats: 3}
  leave_site_out: {}
bands: {low: 0.1, high: 0.7}
gates:
  - {design: leave_site_out, metric: auc, bound: lower, at_least: 0.65}
