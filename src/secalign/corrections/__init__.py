"""What speakers send in: their verdicts on rows."""
