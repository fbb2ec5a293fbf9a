# @package _global_
defaults:
  - override /model: concentration
description: "Concentration of sparse adjacency matrices and Laplacians, plain and regularised."
grid:
  n: [300, 1000, 3000, 10000, 30000, 100000]
  degree: [2, 5, 10, 100]
  ratio: 0.33
trials: 40
