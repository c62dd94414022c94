"""Time a command, and watch the memory and the cores of its whole process tree."""

import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

CORES = len(psutil.Process().cpu_affinity())
_STAGE = re.compile(r"^(\w+) .*\(([\d.]+) s\)$", re.MULTILINE)


@dataclass
class Measured:
    seconds: float
    peak_gb: float  # resident sets added up, so pages that processes share count more than once
    busy: list[float]  # the share of all cores in use, twice a second
    stages: dict[str, float]  # the seconds that the command reported for each
    log: str

    def during(self, *stages: str) -> float:
        return sum(self.stages.get(stage, 0) for stage in stages)


def measure(module: str, *arguments: object) -> Measured:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    print("Running", *command[2:], file=sys.stderr, flush=True)
    with tempfile.TemporaryFile("w+") as errors:
        started, peak, busy = time.monotonic(), 0, []
        process = psutil.Popen(command, stdout=errors, stderr=errors)
        psutil.cpu_percent()
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                process.wait(0.5)
            busy.append(psutil.cpu_percent() / 100)
        seconds = time.monotonic() - started
        errors.seek(0)
        log = errors.read()
        if process.returncode:
            sys.exit(log[-5000:])
        stages = {name: float(value) for name, value in _STAGE.findall(log)}
        print(f"  {seconds:.0f} s, {peak / 1e9:.1f} GB, {stages}", file=sys.stderr, flush=True)
        return Measured(seconds, peak / 1e9, busy, stages, log)
