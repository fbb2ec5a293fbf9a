"""Users' own graphs: reading their files, and estimators that need no ground truth."""
