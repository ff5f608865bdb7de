# The config of this run (a3eaf9bd). Widen it and run it again.
corpus:
  path: stories.csv
  test: 0.0
  related: ignore
  folds: 3
  labels: [sector, topic]
categories: all
terms: {stop_words: none, min_df: 2, ngrams: 1, char_ngrams: none, digits: false,
  stem: none, title_weight: 0.0, symbols: false, placeholders: true, bare_letters: true}
seed: 0
select_by: micro_f1
refit: false
paper: false
grid:
- {classifier: mbr, k: 6}
