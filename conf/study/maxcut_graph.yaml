# @package _global_
defaults:
  - override /model: maxcut_graph
description: "MAX-CUT on one masked graph, generated or from model.path: the cut, and r*(Δ)."
grid:
  delta: ${range:0.05,1,0.05}
trials: 40
fixed_point: true
