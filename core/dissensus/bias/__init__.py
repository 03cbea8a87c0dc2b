"""Whether annotators or a model treat mentions of some social groups differently."""
