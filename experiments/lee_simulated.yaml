# First run: python experiments/simulate_spectra.py
name: lee_simulated
description: SIMULATED serum spectra of the shape of Lee et al. 2014, 1,127 subjects x 5 replicates x 10,000 ions.
contract: ../data_contracts/lee_simulated.yaml
data: [simulated/lee.parquet]
seed: 1
contrasts:
  colorectal: {case: [CRC], control: [control, BRC, NHL, GC, OVC, TA]}
methods:
  lome:
    equations: {healthy: [control], other_cancers: [BRC, NHL, GC]}  # OVC and TA train neither
validation:
  holdout: {test_share: 0.33, repeats: 1}
analyses:
  lome_stages: {}
  lome_ions: {}
  score_by: {by: [group, stage]}
  replicate_agreement: {}
