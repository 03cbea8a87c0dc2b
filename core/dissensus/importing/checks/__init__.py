"""Third step: test the guesses, and ask, refuse or warn where they look wrong."""
