name: phillips_breath_gcms
description: >-
  Phillips's analyses on real volatile compounds (Scientific Reports 2022, s41598-022-20365-7). The data have
  no disease label, so the task is the easy one of telling breath from room air.
contract: ../data_contracts/breath_gcms.yaml
data: ["${MARKERLAB_DATA}/breath_gcms/vocs.csv"]
seed: 1
contrasts:
  breath: {case: [b], control: [ra]}
methods:
  wda: {}
  linear: {}
  boot_svm_rfe: {log: true, params: {n_bootstraps: 20}}
compare_to: linear
validation:
  holdout: {test_share: 0.33, repeats: 20}
analyses:
  feature_auc: {}
  panel_size: {repeats: 2}
  robustness: {repeats: 1}
  label_noise: {methods: [wda, linear], repeats: 2}
  paper_protocol: {methods: [wda], test_share: 0.33, repeats: 20}
  feature_summary: {top: 6}
  feature_similarity: {}
