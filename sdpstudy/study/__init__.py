"""Grids of trials, the clusters that run them and the store that keeps them. No mathematics."""
