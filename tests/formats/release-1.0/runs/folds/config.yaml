# The config of this run (7fee1972). Widen it and run it again.
corpus: {path: ../../tickets.csv, folds: 3}
categories: all
terms: {stop_words: english, min_df: 2, ngrams: 1, char_ngrams: none, digits: false,
  stem: none, title_weight: 0.0}
seed: 0
select_by: micro_f1
refit: false
paper: false
grid:
- reduction: none
  classifier: [logistic, naive_bayes]
- {k: 8}
