# What --encoder and --fine-tune add to a grid, for any corpus. Each block and member that names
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
fine_tuned:
  - &tuned {encoder: NAME, classifier: fine_tuned, balanced: false}
  - {<<: *ensemble, members: [*terms, *tuned]}
  - {<<: *ensemble, members: [*terms, *frozen, *tuned]}
