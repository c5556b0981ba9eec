name: rai_colon_genes
description: >-
  Boot-SVM-RFE and WDA on 2,000 genes in 62 colon tissues (Alon et al. 1999), where choosing genes before
  splitting flatters most. Bootstraps and repeats are cut down, so that this runs in a minute or two.
contract: ../data_contracts/colon_genes.yaml
data: ["${MARKERLAB_DATA}/colon_genes/alon.csv"]
seed: 1
contrasts:
  tumour: {case: [t], control: [n]}
methods:
  boot_svm_rfe: {log: true, params: {n_bootstraps: 20, n_features: 16}}
  wda: {}
validation:
  cv: {folds: 5, repeats: 2}
analyses:
  panel_size: {sizes: [1, 2, 4, 8, 16, 32, 64], repeats: 2}
  paper_protocol: {repeats: 2}
  feature_auc: {}
  pca: {log: true}
