# What --encoder and --fine-tune add to a grid, for any corpus. Each block and member that names
# an encoder gets the one that was asked for. Ensembles reuse their members' fits.
frozen:
  - &frozen {encoder: NAME, classifier: kernel}
  - classifier: ensemble
    C: [0.3, 1]
    members:
      - &terms {classifier: svm, local: log, global: idf, reduction: none}
      - *frozen
fine_tuned:
  - &tuned {encoder: NAME, classifier: fine_tuned}
  - {classifier: ensemble, C: [0.3, 1], members: [*terms, *tuned]}
  - {classifier: ensemble, members: [*frozen, *tuned]}
  - {classifier: ensemble, C: [0.3, 1], members: [*terms, *frozen, *tuned]}
