"""Files and frames, read into validated ratings and responses."""
