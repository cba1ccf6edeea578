"""Which rater model suits some ratings best."""
