# Its stored run was interrupted when the first four cells were finished.
corpus: {path: tickets.csv}
grid:
  - {global: ["own:root_idf", idf], k: [4, 8], classifier: [mbr, svm]}
