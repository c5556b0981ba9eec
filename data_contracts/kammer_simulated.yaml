# The simulated cohort that experiments/simulate_nodules.py writes. A second row is a second segmentation.
name: kammer_simulated
version: 1
subject: id
site: site
outcome: {column: cancer, levels: [0, 1]}
columns:
  age: {unit: years, min: 18, max: 110}
  diameter_mm: {unit: mm, min: 1, max: 100}
  cyfra: {unit: ng/mL, min: 0}
  planted_risk: {role: annotation}
groups:
  risk_factors: {match: [smoker, cancer_history, spiculation, upper_lobe], type: category, levels: [0, 1]}
  radiomics: {match: "original_*"}
  care: {match: [pet, bronchoscopy, surgery, needle, follow_up_ct, days_to_diagnosis], role: annotation, min: 0}
ignore: ["diagnostics_*"]
