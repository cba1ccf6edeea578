"""Joint maximum likelihood for the Rasch models, with the conventions of FACETS."""
