"""McCoy and Prelec's possible worlds model, its variants and its simulator."""
