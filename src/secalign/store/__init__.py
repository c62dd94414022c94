"""The work directory: artifacts, their tables, and the rules for reusing them."""
