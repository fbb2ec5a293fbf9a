# @package _global_
defaults:
  - override /model: signed
description: "Signed clustering: how fast the ℓ₁ error falls as n grows, for each k."
grid:
  n: ${range:50,400,50}
  k: [2, 3, 4, 5]
  eta: 0.25
  delta: 0.5
trials: 40
