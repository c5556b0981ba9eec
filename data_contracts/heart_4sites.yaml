# UCI Heart Disease: one file per hospital, with no header and no ids. Source and credit: docs/data.md.
name: heart_4sites
version: 1
layout:
  header: [age, sex, cp, trestbps, chol, fbs, restecg, thalach, exang, oldpeak, slope, ca, thal, num]
outcome: {column: num, levels: [0, 1, 2, 3, 4]}  # 0 is no disease
missing: ["", "?"]
columns:
  age: {type: number, unit: years, min: 18, max: 110}
  sex: {type: category, levels: [0, 1]}
  cp: {type: category, levels: [1, 2, 3, 4], description: chest pain type}
  trestbps: {type: number, unit: mmHg, min: 60, max: 260, missing: [0]}
  chol: {type: number, unit: mg/dL, min: 50, max: 700, missing: [0], required: false}  # none in Switzerland
  fbs: {type: category, levels: [0, 1]}
  restecg: {type: category, levels: [0, 1, 2]}
  thalach: {type: number, unit: 1/min, min: 40, max: 230}
  exang: {type: category, levels: [0, 1]}
  oldpeak: {type: number, min: -5, max: 10}
  slope: {type: category, levels: [1, 2, 3]}
  ca: {type: number, min: 0, max: 3, required: false}  # almost absent outside Cleveland
  thal: {type: category, levels: [3, 6, 7]}
