"""MLflow: the versions of a model, their runs, and the champion."""
