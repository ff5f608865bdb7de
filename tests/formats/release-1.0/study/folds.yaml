# One label each, cross-validated.
corpus: {path: tickets.csv, folds: 3}
grid:
  - {reduction: none, classifier: [logistic, naive_bayes]}
  - {k: 8}
