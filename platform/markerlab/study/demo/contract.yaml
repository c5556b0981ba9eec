# What each site must send. The demo's data are simulated: no real person is in them.
name: simulated-nodules
version: 1
subject: subject  # with no `site` column, each file is a site
outcome: {column: diagnosis, levels: [benign, cancer]}
columns:
  age: {type: number, unit: years, min: 18, max: 110}
  smoker: {type: category, levels: [0, 1]}
  cancer_history: {type: category, levels: [0, 1]}
  diameter_mm: {type: number, unit: mm, min: 4, max: 30}
  spiculation: {type: category, levels: [0, 1]}
  upper_lobe: {type: category, levels: [0, 1]}
groups:  # one rule for many columns
  markers: {match: ["marker_*"], type: number, min: 0, max_missing: 0.2}
