"""The databases in other formats, and what changed between two releases."""
