"""Labels, training, evaluation and the registry."""
