# The 456 patients of Kammer et al. 2021, without the blood marker. Source and credit: docs/data.md.
name: nodules_4sites
version: 1
subject: Person.id
site: cohort  # 1 VUMC, 2 DECAMP, 3 UPMC, 4 Denver
outcome: {column: y, levels: [0, 1]}  # 1 is cancer
missing: ["", NA]
columns:
  Age: {type: number, unit: years, min: 18, max: 110}
  Male: {type: category, levels: [0, 1]}
  Smoking: {type: category, levels: [0, 1]}
  PKY: {type: number, unit: pack-years, min: 0, required: false}
  BMI: {type: number, unit: kg/m^2, min: 10, max: 80, missing: [0], required: false}
  Prior.Cancer: {type: category, levels: [0, 1]}
  Nodule.Diam.mm: {type: number, unit: mm, min: 1, max: 100}
  Nodule.Spiculation: {type: category, levels: [0, 1]}
  Nodule.Upper.Lobe: {type: category, levels: [0, 1]}
groups:
  radiomics:
    match: ["*.Entropy", "*.Density", Flatness, Strength, AntPost.Length, L3.Distance, Largest.Diameter]
    type: number
    min: 0
    missing: [0]  # no nodule measures exactly zero
