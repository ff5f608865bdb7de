# A study of your own documents: point `path` at your file, and widen the grid.
corpus:
  path: ../data/tickets.csv
  text: text
  labels: label
  folds: 5 # too few documents for a validation part
terms: {min_df: 1, stem: english}
grid:
  - global: [idf, entropy]
    reduction: none
    classifier: [svm, naive_bayes]
  - global: [idf, entropy]
    reduction: svd
    k: [10, 20, 40]
    classifier: [mbr, neural]
