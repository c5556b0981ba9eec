# A simulated cohort of the size of Hart et al. 2018, written by experiments/simulate_survey.py.
name: hart_simulated
version: 1
site: period
outcome: {column: lung_cancer, levels: [0, 1]}
columns:
  age: {unit: years, min: 18, max: 85}
  body_mass_index: {unit: kg/m^2, min: 10, max: 99.95}
  heart_disease: {min: 0, max: 1}
  exercise: {unit: 1/week, min: 0, max: 28}
  race: {type: category, levels: [white, black, asian, native, multiple]}
  true_score: {role: annotation, description: "the log odds that the cases were drawn by, less a constant"}
groups:
  history:
    match: [female, smoker, emphysema, asthma, diabetes, stroke, hypertension, hispanic]
    type: category
    levels: [0, 1]
