# Does it help to learn wheat and corn within grain, as the paper proposes?
corpus:
  name: reuters21578
categories: [grain, wheat, corn]
parents: {wheat: grain, corn: grain}
select_by: macro_f1
grid:
  - k: 100
    classifier: [mbr, neural]
    hierarchy: [false, true]
  - reduction: none
    classifier: svm
    C: 0.3
    balanced: true
    boost: rf
    hierarchy: [false, true]
