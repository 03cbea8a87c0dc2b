"""Finding the posts that people would disagree on."""
