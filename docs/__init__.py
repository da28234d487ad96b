"""Builds the site in _docs/ from the notebooks. See `build`."""
