# Several labels, with a cell for each kind of value that a digest covers.
corpus: {path: tagged.csv, label_separator: "|"}
parents: {parcel: delivery}
grid:
  - {k: [3, 6], classifier: [mbr, logistic]}
  - {local: [none, binary], global: [none, gfidf], reduction: truncate, k: 20, votes: distance, neighbours: 3}
  - {global: [normal, mi, ig, chi2, rf], reduction: none, classifier: naive_bayes, alpha: 0.5}
  - {reduction: none, classifier: svm, C: 0.3, balanced: true, boost: rf, hierarchy: false}
  - {k: 4, classifier: neural, hidden: 4x2, epochs: 1, learning_rate: 0.05, seed: [0, 7]}
  - {k: 4, threshold: [0.3, shared, per_category], at_least_one: auto}
  - {k: 4, at_least_one: true, stop_words: [none, stop.txt], min_df: 1, digits: true}
  - {k: 4, ngrams: [0, 2], char_ngrams: 2-3, stem: english, title_weight: 0.5}
  - {k: 4, global: ["own:root_idf", "own:share_inside"]}
  - {k: 4, classifier: "own:classifier", options: {C: [1, 2.5], class_weight: balanced, fit_intercept: false}}
  - classifier: ensemble
    k: 4
    members: [mbr, {classifier: svm, reduction: none, global: idf}]
