# Volatile compounds in breath and in room air. There is no disease label, so the outcome is the kind of sample.
# Source and credit: docs/data.md.
#   data: ["${MARKERLAB_DATA}/breath_gcms/vocs.csv"]
name: breath_gcms
version: 1
subject: SampleID
unique: SampleID
site: Location
outcome: {column: SampleType, levels: [ra, b]}  # room air, breath
columns:
  Date: {type: category, role: annotation}
  Time: {type: category, role: annotation}
groups:
  vocs: {match: ["*"], min: 0, description: peak area}
ignore: ["...119"]  # not a compound
