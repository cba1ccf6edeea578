"""The local web page: a thin layer over the Python functions."""
