"""The Jury page."""
