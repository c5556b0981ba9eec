name: lee_crc_microbiome
description: LOME against the stool blood test, on those who had one. The features are stool species, not ions.
contract: ../data_contracts/crc_microbiome.yaml
data: ["${MARKERLAB_DATA}/crc_microbiome/abundance.csv.gz"]
seed: 1
contrasts:
  cancer: {case: [CRC], control: [control]}
methods:
  lome: {}
  fobt: {use: column, params: {column: fobt}}
compare_to: fobt
validation:
  cv: {folds: 5, repeats: 3}
analyses:
  lome_stages: {}
  score_by: {by: [ajcc]}
