name: rai_gastric_nmr
description: >-
  Rai's analyses on three real classes: urine metabolites in gastric cancer, benign disease and health (Chan et
  al. 2016). Bootstraps and repeats are cut down, so that this runs in a minute or two.
contract: ../data_contracts/gastric_nmr.yaml
data: ["${MARKERLAB_DATA}/gastric_nmr/GastricCancer_NMR.xlsx"]
seed: 1
contrasts:
  cancer_v_healthy: {case: [GC], control: [HE]}
  cancer_v_benign: {case: [GC], control: [BN]}
  benign_v_healthy: {case: [BN], control: [HE]}
  disease_v_healthy: {case: [BN, GC], control: [HE]}
  cancer_v_rest: {case: [GC], control: [HE, BN]}
methods:
  boot_svm_rfe: {log: true, params: {n_bootstraps: 30}}
validation:
  cv: {folds: 5, repeats: 2}
analyses:
  panel_size: {sizes: [1, 3, 5, 10, 20], repeats: 2}
  windows: {top: 20, size: 5, step: 5, repeats: 2}
  paper_protocol: {repeats: 2}
  feature_summary: {top: 6}
  feature_similarity: {top: 16}
  pca: {log: true}
