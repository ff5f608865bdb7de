# The config of this run (f5d5392e). Widen it and run it again.
corpus: {path: stories.csv, folds: 3, label_separator: '|'}
categories: all
parents: {wheat: grain}
terms: {stop_words: none, min_df: 2, ngrams: 1, char_ngrams: none, digits: false,
  stem: none, title_weight: 0.0, symbols: false}
threshold: shared
seed: 0
select_by: micro_f1
refit: false
paper: false
grid:
- {k: 2}
- classifier: ensemble
  k: 2
  members:
  - {classifier: mbr, neighbours: 3}
  - {classifier: neural, hidden: 3x2, global: mi, reduction: truncate}
  - {classifier: svm, reduction: none, boost: rf, title_weight: 0.5, char_ngrams: 4-4,
    stem: english}
  - {classifier: logistic}
  - {classifier: naive_bayes, reduction: none}
  - {classifier: mbr, reduction: none}
