"""The environment of the tests and of their processes. It is imported before NumPy is."""

import gc
import os

import secalign  # noqa: F401  (turns telemetry off)

for variable in list(os.environ):
    if variable.startswith(("SECALIGN_", "MLFLOW_TRACKING")):
        del os.environ[variable]
os.environ["SECALIGN_PRECISION"] = "int8"  # the same vectors on any machine
# As in Spark's workers, so that sums round alike in and out of them.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
gc.set_threshold(50_000)  # with torch and MLflow loaded, each full collection takes a second
