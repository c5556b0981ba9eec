# Urine markers of pancreatic cancer, Debernardi et al. 2020. Source and credit: docs/data.md.
#   data: ["${MARKERLAB_DATA}/pancreas_urine/data.csv"]
name: pancreas_urine
version: 1
subject: sample_id
unique: sample_id
site: sample_origin  # all healthy controls are from BPTB, and UCL has only benign disease
outcome: {column: diagnosis, levels: [1, 2, 3]}  # healthy, benign disease, cancer
columns:
  age: {unit: years, min: 18, max: 110}
  sex: {type: category, levels: [F, M]}
  plasma_CA19_9: {unit: U/mL, min: 0, required: false}  # measured in 350
  creatinine: {unit: mg/mL, min: 0}
  LYVE1: {unit: ng/mL, min: 0}
  REG1B: {unit: ng/mL, min: 0}
  TFF1: {unit: ng/mL, min: 0}
  REG1A: {unit: ng/mL, min: 0, required: false}  # measured in 306
  patient_cohort: {type: category, levels: [Cohort1, Cohort2], role: annotation}
  stage: {type: category, levels: [I, IA, IB, II, IIA, IIB, III, IV], role: annotation}  # only cases have one
ignore: [benign_sample_diagnosis]
