# A simulated cohort of the shape of Phillips et al. 2008, written by experiments/simulate_breath.py.
name: phillips_simulated
version: 1
outcome: {column: group, levels: [control, cancer]}
columns:
  stage: {type: category, levels: [I, II, III, IV], role: annotation}
  smoking: {type: category, levels: [current, former], role: annotation}
groups:
  vocs: {match: ["voc*"], description: alveolar gradient}
