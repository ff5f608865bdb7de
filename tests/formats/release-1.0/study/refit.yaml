# The paper's protocol: the commonest categories, fitted again for the test documents.
corpus: {path: tickets.csv, validation: 0.3, test: 0.25}
categories: 3
refit: true
seed: 3
select_by: weighted_pr_mean
grid:
  - {k: [4, 8], threshold: shared}
