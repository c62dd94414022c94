import json
import os
import subprocess
import sys

import pytest
from support import ROOT

from secalign import telemetry

ASKED = """
import json, sys, {first}
import onnxruntime
from huggingface_hub.utils import build_hf_headers
from mlflow.environment_variables import MLFLOW_DISABLE_TELEMETRY as mlflow_is_off
print(json.dumps([build_hf_headers()["user-agent"], mlflow_is_off.get()]))
"""


@pytest.mark.parametrize("first", ["secalign.runtime.quantised", "benchmarks"])
def test_no_dependency_reports_to_its_maker(tmp_path, first):
    """In a bare environment, since some stay silent wherever they find signs of CI."""
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    line = [sys.executable, "-c", ASKED.format(first=first)]
    agent, mlflow_is_off = json.loads(subprocess.check_output(line, env=env, cwd=ROOT))
    assert "torch" not in agent and mlflow_is_off
    assert list(tmp_path.rglob("deviceid")) == []


def test_the_image_turns_it_off_for_every_service():
    assert all(f"{k}={v}" in (ROOT / "Dockerfile").read_text() for k, v in telemetry.OFF.items())
