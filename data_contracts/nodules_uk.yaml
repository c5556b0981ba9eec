# 999 lung nodules with five of the six Mayo inputs, Oke et al. 2018. Source and credit: docs/data.md.
#   data: ["${MARKERLAB_DATA}/nodules_uk/nodules.csv"]
name: nodules_uk
version: 1
outcome: {column: malignant, levels: [0, 1]}
columns:
  age: {unit: years, min: 15, max: 110}
  sex: {type: category, levels: [F, M]}
  diameter: {unit: mm, min: 1, max: 100}
  spiculate: {type: category, levels: [No, Yes]}
  num.annotated: {min: 0, role: annotation}
  smoke.status: {type: category, levels: [never, exsmoke, current], missing: [unknown, NR], role: source}
  location:
    type: category
    role: source
    levels: [Right Upper Lobe, Left Upper Lobe, Lingular Segment, Right Middle Lobe, Right Lower Lobe, Left Lower Lobe]
derived:
  ever_smoked: {type: category, levels: [0, 1], of: smoke.status, map: {never: 0, exsmoke: 1, current: 1}}
  upper_lobe:  # the lingula is part of the left upper lobe
    type: category
    levels: [0, 1]
    op: flag
    where: {column: location, one_of: [Right Upper Lobe, Left Upper Lobe, Lingular Segment]}
