"""How well ratings fit their model, and which raters deserve a look."""
