# The same file as alveolar gradients: each breath minus the room air of its date, place and time.
# There is no disease label, so the time of day stands in for one. Source and credit: docs/data.md.
#   data: ["${MARKERLAB_DATA}/breath_gcms/vocs.csv"]
name: breath_gradients
version: 1
subject: SampleID
unique: SampleID
site: Location
outcome: {column: Time, levels: [AM1, AM2]}
groups:
  vocs: {match: ["*"], min: 0, description: peak area}  # the range holds before the subtraction
merge:  # isomers, reported as one compound
  Xylenes: [o-Xylene, m-Xylene, p-Xylene]
background: {column: SampleType, one_of: [ra], pair_by: [Date, Location, Time], subtract: [vocs]}
ignore: ["...119"]  # not a compound
