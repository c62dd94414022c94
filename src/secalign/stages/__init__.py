"""The pipeline's stages: a module each, with a `STAGE` in the shape that `stage.py` defines."""
