"""Topics: titles that name one subject, clustered from the pairs that include a hub."""
