"""The stages as a scheduler's tasks: JSON references in and out, and a report from each."""
