# A slice of grid.yaml that takes seconds.
corpus:
  name: reuters
categories: 10
select_by: weighted_pr_mean
grid:
  - local: log
    global: [entropy, idf]
    reduction: svd
    k: [20, 50, 100]
    classifier: [mbr, neural]
