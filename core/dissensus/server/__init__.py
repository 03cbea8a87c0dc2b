"""Serving other people: sign-in, workshops and the API."""
