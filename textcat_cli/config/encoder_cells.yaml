# What --encoder, --fine-tune and --codebook add to a grid. Each block and member that names
# an encoder gets the one that was asked for. Ensembles reuse their members' fits.
frozen:
  - &frozen {encoder: NAME, classifier: kernel}
  - &ensemble
    classifier: ensemble
    C: [0.3, 1]
    balanced: [false, true]
    members:
      - &terms {classifier: svm, local: log, global: idf, reduction: none}
      - *frozen
  # Only `english` gets the shortcut. Another encoder may know a language that the terms do not.
  - {<<: *ensemble, C: 1, first_weight: 0.33, shortcut: 0.5}
codebook:
  - {encoder: NAME, classifier: [zero_shot, few_shot]}
fine_tuned:
  - &tuned {encoder: NAME, classifier: fine_tuned, balanced: false}
  - {<<: *ensemble, members: [*terms, *tuned]}
  - {<<: *ensemble, members: [*terms, *frozen, *tuned]}
