"""What models learn from and are tested on: translations, judged answers and pairs of articles."""
