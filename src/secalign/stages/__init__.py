"""The pipeline's stages. Each skips the work whose artifact is already there."""
