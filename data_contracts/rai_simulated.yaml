# A simulated cohort of the shape of Rai et al. 2022, written by experiments/simulate_breath.py.
name: rai_simulated
version: 1
outcome: {column: group, levels: [control, benign, cancer]}
groups:
  vocs: {match: ["voc*"], min: 0}
