"""What our dependencies would report to their makers, turned off before any of them is imported.

Child processes inherit it. Airflow, Spark and the rest send nothing unless they are set up to.
"""

import os

OFF = {
    "ORT_DISABLE_TELEMETRY": "1",  # ONNX Runtime reports from its import on, with a device id
    "HF_HUB_DISABLE_TELEMETRY": "1",  # the hub's client, its downloader, and transformers
    "MLFLOW_DISABLE_TELEMETRY": "true",
}


def turn_off() -> None:
    os.environ.update(OFF)
