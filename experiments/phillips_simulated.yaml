# First run: python experiments/simulate_breath.py
name: phillips_simulated
description: SIMULATED alveolar gradients of the shape of Phillips et al. 2008, with 30 planted markers.
contract: ../data_contracts/phillips_simulated.yaml
data: [simulated/phillips.csv]
seed: 1
contrasts:
  cancer: {case: [cancer], control: [control]}
methods:
  wda: {}
  linear: {}
compare_to: linear
validation:
  holdout: {test_share: 0.33, repeats: 20}
analyses:
  feature_auc: {}
  panel_size: {methods: [wda]}
  robustness: {methods: [wda], repeats: 2}
  label_noise: {methods: [wda], repeats: 2}
  paper_protocol: {test_share: 0.33, repeats: 20}
  subgroups: {by: [stage, smoking]}
