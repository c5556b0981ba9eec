name: pancreas_urine
description: >-
  Urine markers of pancreatic cancer (Debernardi et al. 2020). All healthy controls come from one site and UCL
  sent only benign disease, so site alone predicts the outcome. CA19-9 was measured in 350 of 590 subjects.
contract: ../data_contracts/pancreas_urine.yaml
data: ["${MARKERLAB_DATA}/pancreas_urine/data.csv"]
seed: 1
contrasts:
  cancer_vs_healthy: {case: [3], control: [1]}
  cancer_vs_benign: {case: [3], control: [2]}
  benign_vs_healthy: {case: [2], control: [1]}
methods:
  ca19_9: {use: column, params: {column: plasma_CA19_9}}
  logistic: {features: &panel [age, creatinine, LYVE1, REG1B, TFF1], log: [creatinine, LYVE1, REG1B, TFF1]}
  wda: {features: *panel}
  linear: {features: *panel}
compare_to: ca19_9
validation:
  cv: {folds: 5, repeats: 5}
  leave_site_out: {}
  bootstrap: {samples: 50}
  permutation: {samples: 19}
primary: {design: cv}  # holding out the one site with healthy controls leaves nothing to train on
analyses:
  subgroups: {by: [stage, sex, age], cuts: {age: [60]}}
  thresholds: {prevalence: 0.01, specificity: [0.9, 0.95]}
  distributions: {features: [LYVE1, TFF1]}
