# First run: python experiments/simulate_survey.py
name: hart_simulated
description: SIMULATED survey of the size and margins of Hart et al. 2018. `truth` is the model that made it.
contract: ../data_contracts/hart_simulated.yaml
data: [simulated/hart.csv]
seed: 1
contrasts:
  lung_cancer: {case: [1], control: [0]}
methods:
  risk_network: {params: {max_epochs: 600}}  # fewer epochs and trees than the defaults, to take minutes
  logistic: {}
  forest: {params: {n_estimators: 100, max_samples: 0.2, min_samples_leaf: 20}}
  svm: {}
  truth: {use: column, params: {column: true_score}}
compare_to: logistic
bands: {share: 0.01}
validation:
  holdout: {test_share: 0.3, repeats: 1}
  external: {sites: [2011-2015]}
primary: {design: holdout}
analyses: [training, cutoff_curves]
