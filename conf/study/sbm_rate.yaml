# @package _global_
defaults:
  - override /model: community
description: "Community detection: how fast the ℓ₁ error falls as n grows, for each k."
grid:
  n: ${range:50,400,50}
  k: [2, 3, 4, 5]
  scaling: constant
  a: 0.5
  b: 0.2
trials: 40
