# The config of this run (e4fe8c87). Widen it and run it again.
corpus: {path: ../../tickets.csv}
categories: all
terms: {stop_words: english, min_df: 2, ngrams: 1, char_ngrams: none, digits: false,
  stem: none, title_weight: 0.0}
seed: 0
select_by: micro_f1
refit: false
paper: false
plugins: ../..
grid:
- global: ['own:root_idf', idf]
  k: [4, 8]
  classifier: [mbr, svm]
