name: kammer_external
description: >-
  The first stage of Kammer et al. 2021, on its patients but without the blood marker: train at VUMC (site 1),
  and validate the locked models at DECAMP (2), UPMC (3) and Denver (4).
contract: ../data_contracts/nodules_4sites.yaml
data: ["${MARKERLAB_DATA}/nodules_4sites/nodules.csv"]
seed: 1
contrasts:
  cancer: {case: [1], control: [0]}
bands: {low: 0.1, high: 0.7}
methods:
  mayo:
    params:
      age: Age
      smoker: Smoking
      cancer_history: Prior.Cancer
      diameter_mm: Nodule.Diam.mm
      spiculation: Nodule.Spiculation
      upper_lobe: Nodule.Upper.Lobe
  radiomics: {use: combined, params: {components: {radiomics: {signature: radiomics, knots: 0}}}}
  combined:
    params:
      components:
        mayo:
          score: mayo
          columns:
            age: Age
            smoker: Smoking
            cancer_history: Prior.Cancer
            diameter_mm: Nodule.Diam.mm
            spiculation: Nodule.Spiculation
            upper_lobe: Nodule.Upper.Lobe
        radiomics: {signature: radiomics}
compare_to: mayo
validation:
  cv: {folds: 5, repeats: 4}  # optimistic: the file's ten features appear to have been chosen at site 1
  external: {sites: [2, 3, 4]}
