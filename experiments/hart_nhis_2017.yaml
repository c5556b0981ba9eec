name: hart_nhis_2017
description: The network of Hart et al. 2018 and its rivals, on one year of the National Health Interview Survey.
contract: ../data_contracts/nhis_2017.yaml
data: ["${MARKERLAB_DATA}/nhis_2017/sample_adult.csv.gz"]
seed: 1
contrasts:
  lung_cancer: {case: [1], control: [0]}
methods:
  risk_network: {}
  logistic: {}
  forest: {}
  svm: {}
compare_to: logistic
bands: {share: 0.01}
validation:
  cv: {folds: 5, repeats: 1}
analyses: [training, cutoff_curves]
