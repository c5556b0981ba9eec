# Stool species in five colorectal cancer studies, Thomas et al. 2019. Source and credit: docs/data.md.
#   data: ["${MARKERLAB_DATA}/crc_microbiome/abundance.csv.gz"]
name: crc_microbiome
version: 1
layout:
  samples: columns
  sample_sheet: {file: samples.csv, by: sample}
subject: subjectID
site: studyID
outcome: {column: study_condition, levels: [control, CRC]}
columns:
  fobt: {type: category, levels: [no, yes], role: annotation}  # the stool blood test, in 113 subjects
  age: {unit: years, min: 18, max: 110, role: annotation}
  gender: {type: category, levels: [female, male], role: annotation}
  BMI: {unit: kg/m^2, min: 10, max: 80, role: annotation}
  country: {type: category, role: annotation}
  ajcc: {type: category, levels: [0, i, ii, iii, iv], role: annotation}  # only cases have a stage
groups:
  species: {match: ["s__*"], min: 0, max: 1, description: relative abundance}
ignore: [disease, disease_subtype, tnm, body_site, age_category, non_westernized, DNA_extraction_kit, "number_*",
         "*_read_length", curator, NCBI_accession, antibiotics_current_use, hdl, triglycerides, hba1c, ldl, location]
