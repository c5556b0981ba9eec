name: lee_arcene
description: LOME on the Arcene mass spectra, trained on its training part and tested on its validation part.
contract: ../data_contracts/arcene.yaml
data:
  - {path: "${MARKERLAB_DATA}/arcene/arcene_train.data.gz", site: train}
  - {path: "${MARKERLAB_DATA}/arcene/arcene_valid.data.gz", site: valid}
seed: 1
contrasts:
  cancer: {case: [1], control: [-1]}
methods:
  lome: {}
  logistic: {}
  forest: {}
compare_to: logistic
validation:
  external: {sites: [valid]}
analyses:
  lome_stages: {}
  lome_ions: {}
