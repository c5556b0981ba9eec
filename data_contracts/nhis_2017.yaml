# The US National Health Interview Survey's sample adult file, with the 13 inputs and the cases of Hart et al. 2018.
# Checked on 2017, whose codes agree with the 2014 codebook. Source and credit: docs/data.md.
#   data: ["${MARKERLAB_DATA}/nhis_2017/sample_adult.csv.gz"]    # one entry for each year
name: nhis_2017
version: 1
subject: [SRVY_YR, HHX, FMX, FPX]  # households are numbered afresh each year
unique: [SRVY_YR, HHX, FMX, FPX]
site: REGION  # 1 Northeast, 2 Midwest, 3 South, 4 West
outcome: {column: lung_cancer, levels: [0, 1]}
columns:
  AGE_P: {role: source, min: 18, max: 99}
  SEX: {role: source, type: category, levels: [1, 2]}
  BMI: {role: source, min: 500, max: 9995, missing: [9999], description: body mass index times 100}
  DIBEV: {role: source, type: category, levels: [1, 2, 3], missing: [7, 8, 9], aliases: [DIBEV1]}
  VIGFREQW: {role: source, min: 0, max: 96, missing: [97, 98, 99]}
  HISPAN_I: {role: source, min: 0, max: 12}
  RACERPI2: {role: source, type: category, levels: [1, 2, 3, 4, 6], missing: [5]}
  CANEV: {role: source, type: category, levels: [1, 2], missing: [7, 8, 9], description: ever had cancer}
  CNKIND14: {role: source, type: category, levels: [1, 2], missing: [7, 8, 9], description: lung cancer}
groups:
  ever:  # 1 yes, 2 no
    match: [SMKEV, EPHEV, AASMEV, STREV, HYPEV, CHDEV, ANGEV, MIEV, HRTEV]
    role: source
    type: category
    levels: [1, 2]
    missing: [7, 8, 9]
  ages_at_diagnosis: {match: ["CANAGE*"], role: source, min: 0, max: 96, missing: [97, 98, 99]}
derived:
  age: {of: AGE_P, clip: [18, 85], unit: years}
  male: {of: SEX, map: {2: 0}, type: category, levels: [0, 1]}
  body_mass_index: {of: BMI, times: 0.01, unit: kg/m^2}
  diabetes: {of: DIBEV, map: {2: 0, 3: 0}, type: category, levels: [0, 1]}  # borderline counts as no
  smoker: {of: SMKEV, map: {2: 0}, type: category, levels: [0, 1]}
  emphysema: {of: EPHEV, map: {2: 0}, type: category, levels: [0, 1]}
  asthma: {of: AASMEV, map: {2: 0}, type: category, levels: [0, 1]}
  race: {of: RACERPI2, type: category, levels: [1, 2, 3, 4, 6]}  # White, Black, AIAN, Asian, multiple
  hispanic: {op: flag, where: {column: HISPAN_I, max: 11}, type: category, levels: [0, 1]}
  hypertension: {of: HYPEV, map: {2: 0}, type: category, levels: [0, 1]}
  heart_disease: {op: mean, of: [CHDEV, ANGEV, MIEV, HRTEV], map: {2: 0}}  # a quarter for each
  exercise: {of: VIGFREQW, map: {95: 0, 96: 0}, clip: [0, 28], unit: 1/week}  # never or unable is 0
  stroke: {of: STREV, map: {2: 0}, type: category, levels: [0, 1]}
  age_at_first_cancer:
    role: source
    op: min
    skip_missing: true
    of: [CANAGE1, CANAGE2, CANAGE3, CANAGE4, CANAGE5, CANAGE6, CANAGE7, CANAGE8, CANAGE9, CANAGE10,
         CANAGE11, CANAGE12, CANAGE13, CANAGE14, CANAGE15, CANAGE16, CANAGE17, CANAGE18, CANAGE19, CANAGE20,
         CANAGE21, CANAGE22, CANAGE23, CANAGE24, CANAGE25, CANAGE26, CANAGE27, CANAGE28, CANAGE29, CANAGE30]
  years_after_first_cancer: {role: source, op: difference, of: [CANAGE14, age_at_first_cancer]}
  years_since_lung_cancer: {role: source, op: difference, of: [AGE_P, CANAGE14]}
  lung_cancer: {of: CANEV, map: {2: 0}}  # of those with any cancer, `include` keeps only the paper's cases
include:
  - {reason: cancer history not known, column: CANEV}
  - {reason: no known lung cancer among those with cancer, column: CNKIND14, one_of: [1], when: &cancer {column: CANEV, one_of: [1]}}
  - {reason: age at lung cancer not known, column: CANAGE14, min: 0, when: *cancer}
  - {reason: lung cancer was not the first, column: years_after_first_cancer, max: 0, when: *cancer}
  - {reason: lung cancer over 4 years ago, column: years_since_lung_cancer, max: 4, when: *cancer}
ignore_others: true  # the file has some 700 columns
