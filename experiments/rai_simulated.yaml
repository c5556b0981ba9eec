# First run: python experiments/simulate_breath.py
name: rai_simulated
description: >-
  SIMULATED data of the shape of Rai et al. 2022, with seven planted markers. The paper's 500 bootstraps and
  500 repeats are cut down, so that this runs in a minute or two.
contract: ../data_contracts/rai_simulated.yaml
data: [simulated/rai.csv]
seed: 1
contrasts:
  cancer_v_control: {case: [cancer], control: [control]}
  cancer_v_benign: {case: [cancer], control: [benign]}
  benign_v_control: {case: [benign], control: [control]}
  nodule_v_control: {case: [benign, cancer], control: [control]}
  cancer_v_rest: {case: [cancer], control: [control, benign]}
methods:
  boot_svm_rfe: {params: {n_bootstraps: 30, n_features: 7}}
validation:
  cv: {folds: 5, repeats: 2}
analyses:
  panel_size: {sizes: [1, 2, 3, 5, 7, 9, 15, 27], repeats: 2}
  windows: {top: 15, size: 3, step: 2, repeats: 2}
  paper_protocol: {repeats: 2}
  feature_summary: {top: 9}
  feature_similarity: {top: 16}
  pca: {log: true}
