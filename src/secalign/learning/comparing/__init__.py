"""The weights with which two articles are compared."""
