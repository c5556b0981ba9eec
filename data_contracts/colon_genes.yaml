# Gene expression in colon tissue, Alon et al. 1999. Source and credit: docs/data.md.
# The file has no ids, so tumour and normal tissue of one patient count as two subjects.
#   data: ["${MARKERLAB_DATA}/colon_genes/alon.csv"]
name: colon_genes
version: 1
outcome: {column: y, levels: [n, t]}  # normal, tumour
groups:
  genes: {match: ["X*"], min: 0}
