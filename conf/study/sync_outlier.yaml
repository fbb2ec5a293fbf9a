# @package _global_
defaults:
  - override /model: sync_outlier
description: "Angular synchronization with offsets replaced by outliers."
grid:
  n: 200
  gamma: ${range:0.6,1,0.025}
  p: ${range:0.1,1,0.1}
trials: 40
