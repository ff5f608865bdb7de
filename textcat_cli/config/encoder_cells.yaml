# What --encoder and --fine-tune add to a grid, for any corpus. Each block and member that names
# an encoder gets the one that was asked for. Ensembles reuse their members' fits.
frozen:
  - &frozen {encoder: NAME, classifier: svm, C: 1}
  - classifier: ensemble
    members:
      - &terms {classifier: svm, local: log, global: idf, reduction: none, C: 1}
      - *frozen
fine_tuned:
  - &tuned {encoder: NAME, classifier: fine_tuned}
  - {classifier: ensemble, members: [*terms, *tuned]}
  - {classifier: ensemble, members: [*terms, *frozen, *tuned]}
