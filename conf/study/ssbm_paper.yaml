# @package _global_
defaults:
  - override /model: signed
description: "Signed clustering at the size and on the grid of the paper's Figure 1."
grid:
  n: 1000
  k: 5
  eta: ${range:0,0.5,0.05}
  delta: ${range:0.05,1,0.05}
trials: 20
