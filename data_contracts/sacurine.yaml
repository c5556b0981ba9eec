# Urine metabolites of healthy adults, Thevenot et al. 2015. Source and credit: docs/data.md.
#   data: ["${MARKERLAB_DATA}/sacurine/sacurine_dataMatrix.tsv"]
name: sacurine
version: 1
layout:
  samples: columns
  sample_sheet: {file: sacurine_sampleMetadata.tsv, by: sample, named: sampleMetadata}
subject: sample
outcome: {column: gender, levels: [F, M]}
columns:
  age: {unit: years, min: 15, max: 110, role: annotation}
  bmi: {unit: kg/m^2, min: 10, max: 80, role: annotation}
groups:
  metabolites: {match: ["*"], description: log10 intensity}
