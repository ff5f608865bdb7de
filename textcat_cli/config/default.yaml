# The grid for a corpus that comes without a config.
terms: {stop_words: none, ngrams: 2, char_ngrams: 2-5, digits: true, symbols: true}
threshold: shared
at_least_one: auto
solver: batched
refit: true
grid:
  - local: log
    global: idf
    reduction: none
    classifier: svm
    C: [0.3, 1]
    balanced: [false, true]
