name: kammer_simulated
description: >-
  Simulated data, from simulate_nodules.py: the three-component model of Kammer et al. 2021, and its clinical
  utility. The effects are planted, so these figures say nothing about lung nodules.
contract: ../data_contracts/kammer_simulated.yaml
data: [simulated/kammer.csv]
seed: 1
contrasts:
  cancer: {case: [1], control: [0]}
prevalence: 0.33
bands: {low: 0.1, high: 0.7}
methods:
  mayo_refitted: {use: combined, params: {components: {mayo: {score: mayo}}}}
  combined:
    params:
      components:
        mayo: {score: mayo}
        blood: {marker: cyfra, transform: log}
        radiomics: {signature: radiomics}
compare_to: mayo_refitted
validation:
  leave_site_out: {}
analyses:
  at_prevalence: {repeats: 20}
  clinical_utility:
    invasive: [bronchoscopy, surgery, needle]
    noninvasive: [pet]
    scans: follow_up_ct
    days: days_to_diagnosis
