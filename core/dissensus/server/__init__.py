"""Serving other people: sign-in and workshops."""
