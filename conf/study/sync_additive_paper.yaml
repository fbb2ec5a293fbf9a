# @package _global_
defaults:
  - override /model: sync_additive
description: "Additive synchronization at the size and on the grid of the paper's Figure 5."
grid:
  n: 500
  sigma: ${range:0.5,10,0.5}
  p: ${range:0.05,1,0.05}
trials: 20
