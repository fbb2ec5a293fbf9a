# @package _global_
defaults:
  - override /model: signed
description: "Signed clustering with Barabási–Albert degrees, and with alpha estimated."
grid:
  n: 150
  k: 5
  eta: ${range:0,0.3,0.05}
  delta: [0.1, 0.2, 0.4]
  degrees: [skewed, uniform]
  alpha: [estimated, known]
trials: 40
