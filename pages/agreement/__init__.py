"""The Agreement page, and its parts."""
