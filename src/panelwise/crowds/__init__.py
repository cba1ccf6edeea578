"""Right answers from votes and predictions."""
