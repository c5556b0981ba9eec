name: lee_liver_seldi
description: LOME on serum SELDI peaks in liver cancer, with one to four spectra for each subject.
contract: ../data_contracts/liver_seldi.yaml
data: ["${MARKERLAB_DATA}/liver_seldi/peaks.csv"]
seed: 1
contrasts:
  cancer: {case: [c], control: [n]}
methods:
  lome: {}
  logistic: {}
  forest: {}
compare_to: logistic
validation:
  cv: {folds: 5, repeats: 3}
analyses:
  lome_stages: {}
  lome_ions: {}
  replicate_agreement: {methods: [lome, logistic]}
