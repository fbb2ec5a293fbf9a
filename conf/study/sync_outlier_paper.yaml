# @package _global_
defaults:
  - override /model: sync_outlier
description: "Synchronization with outliers at the size and on the grid of the paper's Figure 6."
grid:
  n: 500
  gamma: ${range:0.05,1,0.05}
  p: ${range:0.05,1,0.05}
trials: 20
