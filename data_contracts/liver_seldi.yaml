# Serum SELDI peaks in liver cancer, Ward et al. 2006. Source and credit: docs/data.md.
#   data: ["${MARKERLAB_DATA}/liver_seldi/peaks.csv"]
name: liver_seldi
version: 1
layout:
  long: {by: Spectrum, name: Peak, value: Intensity, prefix: peak_}  # a peak's mass drifts between spectra
subject: SampleTag  # with one to four spectra each
unique: Spectrum
outcome: {column: CancerType, levels: [n, c]}  # no cancer, cancer
groups:
  peaks: {match: ["peak_*"], description: intensity above the baseline; may be negative}
ignore: [Substance.Mass]
