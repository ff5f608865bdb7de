# Terms and an encoder, frozen and fine-tuned, on all 90 categories. It needs the extra `encoders`.
corpus:
  name: reuters
categories: all
select_by: micro_f1
refit: true
terms: {ngrams: 2, digits: true, title_weight: 0.5, min_df: 3}
threshold: shared
at_least_one: auto
solver: batched
grid:
  - &frozen {encoder: english, classifier: kernel}
  - &tuned {encoder: english, classifier: fine_tuned, balanced: true, epochs: 4}
  # The winner of best.yaml, and then its ensembles with the encoder.
  - classifier: ensemble
    members:
      - &words {classifier: svm, reduction: none, C: 0.3, balanced: true, boost: rf}
      - &characters {<<: *words, char_ngrams: 4-5, min_df: 5}
  - {classifier: ensemble, members: [*words, *characters, *frozen]}
  - {classifier: ensemble, members: [*words, *characters, *tuned]}
  - {classifier: ensemble, members: [*words, *characters, *frozen, *tuned]}
