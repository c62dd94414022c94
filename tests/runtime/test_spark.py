import os
import subprocess
import sys
from functools import partial

import pytest

from secalign.errors import SecalignError

pytestmark = pytest.mark.spark


def test_a_task_that_keeps_dying_fails_alone(engine):
    tasks = [(partial(abs, -number), 1) for number in range(40)]
    tasks[5] = (partial(os._exit, 9), 1)
    results = engine.run(tasks)
    assert isinstance(failure := results.pop(5), SecalignError)
    assert "died 2 times" in str(failure)
    assert results == [number for number in range(40) if number != 5]


def test_a_killed_jvm_is_not_blamed_on_the_disk(tmp_path):
    script = """
import os, sys
from secalign import SecalignError
from secalign.runtime.context import open_context
from secalign.runtime.settings import load_settings
try:
    with open_context(load_settings()) as context:
        context.engine.slots
        jvm = context.engine._gateway.proc.pid
        for task in (lambda: os.kill(jvm, 9), lambda: 1):
            try:
                context.engine.run([(task, 1)])
            except SecalignError as error:
                print(error)
except SecalignError as error:
    sys.exit(str(error))
"""
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout.count("JVM ended (status -9)")) == (0, 2), (
        result.stderr
    )


def test_an_exception_is_reported_as_what_it_is(engine):
    failure, result = engine.run([(partial(int, "many"), 1), (partial(int, "2"), 1)])
    assert "raised ValueError: invalid literal" in str(failure) and "memory" not in str(failure)
    assert result == 2
    assert "invalid literal" in (engine.settings.workdir / "spark.log").read_text()
