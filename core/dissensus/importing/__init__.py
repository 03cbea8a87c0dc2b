"""Annotation files in, datasets out."""
