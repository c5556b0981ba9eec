name: kammer_pooled
description: >-
  The second stage of Kammer et al. 2021, on its patients but without the blood marker: pool the four sites,
  refit, and shift to a prevalence of 0.33. The ten radiomic features appear to have been chosen at site 1,
  so figures that use them there are optimistic.
contract: ../data_contracts/nodules_4sites.yaml
data: ["${MARKERLAB_DATA}/nodules_4sites/nodules.csv"]
seed: 1
contrasts:
  cancer: {case: [1], control: [0]}
bands: {low: 0.1, high: 0.7}
prevalence: 0.33
methods:
  mayo_refitted:
    use: combined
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
compare_to: mayo_refitted
validation:
  leave_site_out: {}
analyses:
  at_prevalence: {repeats: 200, samples: 500, size: 100, paper_cutoff: true}
