"""CT as training reads it: cropped once, and sampled quickly."""
