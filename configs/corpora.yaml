# The paper's question, asked of several corpora: which term weighting is best? BM25 joins its 15.
# docs/studies.md has the answer.
corpora:
  reuters: {name: reuters, categories: 10}
  movie_reviews: {name: movie_reviews}
  # To add a corpus, give it a name and the keys that `corpus` takes. Finished cells are kept.
  # Paths are relative to this file. These three complete the manual's study, if you have them:
  # banking77: {path: banking77/train.csv, test: banking77/test.csv}
  # cooking: {path: cooking/cooking.stackexchange.txt}
  # goemotions: {path: goemotions/train.tsv, validation: goemotions/dev.tsv,
  #   test: goemotions/test.tsv, header: false, text: 1, labels: 2, label_separator: ","}
select_by: micro_f1
threshold: shared # where documents have several labels, tuned on validation
grid:
  - local: [none, binary, log, bm25]
    global: [none, entropy, idf, gfidf, normal]
    reduction: svd
    k: 100
    classifier: mbr
