"""Schools of thought among annotators."""
