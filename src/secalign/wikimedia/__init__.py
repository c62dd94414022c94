"""What Wikimedia publishes: where it lies, and how to read each format."""
