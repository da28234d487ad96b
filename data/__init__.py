"""Bundled examples and model data, installed as `procmine.data`."""
