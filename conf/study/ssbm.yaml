# @package _global_
defaults:
  - override /model: signed
description: "Signed clustering: seven spectral algorithms before and after the SDP, and r*(Δ)."
grid:
  n: 100
  k: 5
  eta: ${range:0,0.4,0.05}
  delta: ${range:0.2,1,0.2}
trials: 40
fixed_point: true
