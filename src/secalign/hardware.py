"""What torch can really compute on. A device file or a processor's flag doesn't tell."""

import subprocess
import sys
from functools import cache
from typing import NamedTuple

_TRIAL = """
import torch
device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
if device.type == "cpu":
    is_fast = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
else:
    is_fast = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
ones = torch.ones(8, 8, device=device, dtype=torch.bfloat16 if is_fast else torch.float32)
assert (ones @ ones).sum().item() == 512
print(device.type, is_fast, bool(torch.cpu.get_capabilities().get("amx_bf16")))
"""


class Hardware(NamedTuple):
    device: str = "cpu"
    has_bfloat16: bool = False
    has_amx: bool = False

    @property
    def is_fast_at_floats(self) -> bool:
        """Without AMX, a processor's integers are nearly twice as fast as its bfloat16."""
        return self.device != "cpu" or self.has_amx


@cache
def usable_hardware() -> Hardware:
    """Tried in a process of its own, since a driver that doesn't fit may crash it."""
    trial = subprocess.run([sys.executable, "-c", _TRIAL], capture_output=True, text=True)
    if trial.returncode:
        return Hardware()
    device, *flags = trial.stdout.split()[-3:]
    return Hardware(device, *(flag == "True" for flag in flags))
