"""Rater models, and the grades and diagnostics that follow from them."""
