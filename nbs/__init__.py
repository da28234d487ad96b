"""The notebooks, installed as `procmine.notebooks`."""
