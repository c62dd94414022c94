"""The JSON API, and the page that uses it."""
