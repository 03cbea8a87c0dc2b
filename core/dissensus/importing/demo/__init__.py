"""The built-in dataset: a simulated moderation task whose truth is known."""
