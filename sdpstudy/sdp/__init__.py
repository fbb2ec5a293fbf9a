"""Semidefinite programmes over a few constraint sets, with certified solutions."""
