# @package _global_
defaults:
  - override /model: maxcut
description: "MAX-CUT on a masked, perturbed bipartite graph: ARI and solve time."
grid:
  n: 500
  eta: ${range:0.6,1,0.025}
  delta: ${range:0.1,1,0.1}
trials: 40
