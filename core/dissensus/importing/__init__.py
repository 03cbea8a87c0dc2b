"""Annotation files in, datasets out, in four steps: `readers`, `guesses`, `checks`, `build`."""
