"""The measured fixed point, and the bounds and thresholds that it is set beside."""
