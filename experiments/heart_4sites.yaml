name: heart_4sites
description: Coronary disease at four hospitals (UCI Heart Disease), which differ much in what they measured.
contract: ../data_contracts/heart_4sites.yaml
data:
  - {path: "${MARKERLAB_DATA}/heart_4sites/processed.cleveland.data", site: Cleveland}
  - {path: "${MARKERLAB_DATA}/heart_4sites/processed.hungarian.data", site: Hungary}
  - {path: "${MARKERLAB_DATA}/heart_4sites/processed.switzerland.data", site: Switzerland}
  - {path: "${MARKERLAB_DATA}/heart_4sites/processed.va.data", site: Long Beach}
seed: 1
contrasts:
  disease: {case: [1, 2, 3, 4], control: [0]}
methods:
  logistic: {search: {trials: 15}}
  linear: {}
  wda: {}
  svm: {search: {trials: 10}}
  forest: {}
  boosting: {}
compare_to: logistic
validation:
  cv: {folds: 5, repeats: 2}
  holdout: {test_share: 0.33, repeats: 5}
  leave_site_out: {}
