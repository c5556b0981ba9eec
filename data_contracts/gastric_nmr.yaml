# Urine metabolites by NMR, Chan et al. 2016. Source and credit: docs/data.md.
#   data: ["${MARKERLAB_DATA}/gastric_nmr/GastricCancer_NMR.xlsx"]
name: gastric_nmr
version: 1
subject: SampleID
unique: SampleID
outcome: {column: Class, levels: [HE, BN, GC]}  # healthy, benign disease, gastric cancer
include:
  - {reason: quality control sample, column: SampleType, none_of: [QC]}
groups:
  metabolites: {match: ["M[0-9]*"], min: 0}  # the workbook's sheet Peak names them
ignore: [Idx]
