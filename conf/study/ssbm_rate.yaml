# @package _global_
defaults:
  - override /model: signed
description: "Signed clustering: how fast the ℓ₁ error falls as n grows, for each k."
grid:
  n: ${range:40,200,40}
  k: [2, 3, 4, 5]
  eta: 0.2
  delta: 0.5
trials: 40
