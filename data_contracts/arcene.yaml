# Mass spectra of the NIPS 2003 feature selection challenge. Source and credit: docs/data.md.
# Its two parts, which come from one population, stand for two sites.
#   data:
#     - {path: "${MARKERLAB_DATA}/arcene/arcene_train.data.gz", site: train}
#     - {path: "${MARKERLAB_DATA}/arcene/arcene_valid.data.gz", site: valid}
name: arcene
version: 1
layout:
  numbered: V
  sample_sheet: {file: "{stem}.labels", header: [y], by: position}
outcome: {column: y, levels: [-1, 1]}  # 1 is cancer
groups:
  ions: {match: ["V*"], min: 0, max: 1000}
