# A simulated cohort of the shape of Lee et al. 2014, written by experiments/simulate_spectra.py.
name: lee_simulated
version: 1
subject: subject  # with five spectra each
outcome: {column: group, levels: [control, CRC, BRC, NHL, GC, OVC, TA]}
columns:
  stage: {type: category, levels: [I, II, III, IV], role: annotation}
groups:
  ions: {match: ["mz*"], min: 0}
