# @package _global_
defaults:
  - override /model: maxcut
description: "MAX-CUT at the size and on the grid of the paper's Figure 3."
grid:
  n: 500
  eta: ${range:0.3,1,0.05}
  delta: ${range:0.1,1,0.1}
trials: 20
