# @package _global_
defaults:
  - override /model: sync
description: "Angular synchronization with normal noise on the angles, and r*(Δ)."
grid:
  n: 400
  sigma: ${range:0.25,3.5,0.25}
  p: ${range:0.2,1,0.2}
trials: 40
fixed_point: true
