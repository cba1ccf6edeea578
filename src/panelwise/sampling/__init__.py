"""Markov chain Monte Carlo machinery that knows no model."""
