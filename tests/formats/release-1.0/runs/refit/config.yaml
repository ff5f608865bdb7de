# The config of this run (fa829931). Widen it and run it again.
corpus: {path: ../../tickets.csv, validation: 0.3, test: 0.25}
categories: 3
terms: {stop_words: english, min_df: 2, ngrams: 1, char_ngrams: none, digits: false,
  stem: none, title_weight: 0.0}
seed: 3
select_by: weighted_pr_mean
refit: true
paper: false
grid:
- k: [4, 8]
  threshold: shared
