name: nodules_4sites
description: >-
  Indeterminate lung nodules at four sites (Kammer et al. 2021). The ten radiomic features appear to have
  been chosen at site 1, so figures that use them there are optimistic.
contract: ../data_contracts/nodules_4sites.yaml
data: ["${MARKERLAB_DATA}/nodules_4sites/nodules.csv"]
seed: 1
contrasts:
  cancer: {case: [1], control: [0]}
methods:
  mayo:
    params:
      age: Age
      smoker: Smoking
      cancer_history: Prior.Cancer
      diameter_mm: Nodule.Diam.mm
      spiculation: Nodule.Spiculation
      upper_lobe: Nodule.Upper.Lobe
  size: {use: column, params: {column: Nodule.Diam.mm}}
  wda: {search: {trials: 20}}
  logistic: {search: {trials: 20}}
  forest: {params: {n_estimators: 200}, search: {trials: 8}}
compare_to: mayo
validation:
  cv: {folds: 5, repeats: 2}
  leave_site_out: {}
