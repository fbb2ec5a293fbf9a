# @package _global_
defaults:
  - override /model: sync_outlier
description: "Angular synchronization with offsets replaced by outliers."
grid:
  n: 500
  gamma: ${range:0.76,1,0.02}
  p: ${range:0.1,1,0.1}
trials: 40
