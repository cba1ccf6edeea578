"""The teacher's job around a fit: planning reviews, and turning the model's grades into final ones."""
