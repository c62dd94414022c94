"""Time a command, and watch the memory and the cores of its whole process tree."""

import re
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

CORES = len(psutil.Process().cpu_affinity())
_STAGE = re.compile(r"^(\w+) .*\(([\d.]+) s\)$", re.MULTILINE)


@dataclass
class Measured:
    seconds: float = 0
    largest_gb: float = 0  # the highest peak of any one process, as the kernel recorded it
    cpu: dict[int, float] = field(default_factory=dict)  # seconds, by process
    stages: dict[str, float] = field(default_factory=dict)  # the seconds that the command reported
    log: str = ""

    @property
    def core_seconds(self) -> float:
        return sum(self.cpu.values())

    def during(self, *stages: str) -> float:
        return sum(self.stages.get(stage, 0) for stage in stages)

    def sample(self, process: psutil.Process) -> None:
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess, OSError):
                self.cpu[member.pid] = sum(member.cpu_times()[:2])
                status = Path(f"/proc/{member.pid}/status").read_text()
                for peak in re.findall(r"VmHWM:\s*(\d+)", status):
                    self.largest_gb = max(self.largest_gb, int(peak) * 1024 / 1e9)


def measure(module: str, *arguments: object, env: dict[str, str] | None = None) -> Measured:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    print("Running", *(word[:60] for word in command[2:]), file=sys.stderr, flush=True)
    with tempfile.TemporaryFile("w+") as errors:
        started, found = time.monotonic(), Measured()
        process = psutil.Popen(command, stdout=errors, stderr=errors, env=env)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                found.sample(process)
            time.sleep(0.2)
        found.seconds = time.monotonic() - started
        errors.seek(0)
        found.log = errors.read()
    if process.returncode:
        sys.exit(found.log[-5000:])
    found.stages = {name: float(value) for name, value in _STAGE.findall(found.log)}
    summary = f"{found.seconds:.0f} s, {found.core_seconds:.0f} core-s, {found.largest_gb:.2f} GB"
    print(f"  {summary} at most in a process, {found.stages}", file=sys.stderr, flush=True)
    return found
