import os
from types import SimpleNamespace

import psutil
import pytest

from secalign import hardware
from secalign.hardware import Hardware
from secalign.runtime import encoder, machine
from secalign.runtime.settings import load_settings
from secalign.runtime.spark import local_workers

GB = 2**30
CGROUPS = {
    "a container": ("0::/", {"cpu.max": "200000 100000", "memory.max": 8 * GB}, 2, 8),
    "a slice above": (
        "0::/jobs/mine",
        {"jobs/cpu.max": "150000 100000", "jobs/memory.max": 8 * GB, "jobs/mine/memory.max": "max"},
        2,
        8,
    ),
    "version 1": (
        "4:cpu,cpuacct:/docker/a\n3:memory:/docker/a",
        {
            "cpu/cpu.cfs_quota_us": 200000,
            "cpu/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": 8 * GB,
        },
        2,
        8,
    ),
    "no limit": ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64, 256),
}


@pytest.mark.parametrize(("member", "files", "cores", "memory"), CGROUPS.values(), ids=CGROUPS)
def test_the_cgroup_limits_the_workers(tmp_path, monkeypatch, member, files, cores, memory):
    for name, content in (files | {"member": member}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "member")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=256 * GB))
    assert (machine.cores(), machine.memory_gb()) == (cores, memory)
    assert local_workers(load_settings()) == cores
    assert local_workers(load_settings(memory_gb=82)) == min(cores, 32)


@pytest.mark.parametrize(
    ("found", "given", "expected"),
    [
        (Hardware(), {}, ("int8", "cpu")),
        (Hardware(), {"encoder": "another"}, ("float32", "cpu")),
        (Hardware("cpu", True), {}, ("int8", "cpu")),
        (Hardware("cpu", True), {"encoder": "another"}, ("bfloat16", "cpu")),
        (Hardware("cpu", True, has_amx=True), {}, ("bfloat16", "cpu")),
        (Hardware("cpu", True), {"precision": "float"}, ("float32", "cpu")),
        (Hardware("cuda", True), {"precision": "float"}, ("float32", "cuda")),
        (Hardware("cuda", True), {"precision": "int8"}, ("int8", "cpu")),
        (Hardware("cuda"), {}, ("float32", "cuda")),
    ],
)
def test_the_arithmetic_follows_what_torch_can_do(monkeypatch, found, given, expected):
    monkeypatch.delenv("SECALIGN_PRECISION")
    monkeypatch.setattr(encoder, "usable_hardware", lambda: found)
    assert encoder.arithmetic(load_settings(**given)) == expected


@pytest.mark.parametrize("fault", ["raise RuntimeError('no kernel image')", "os._exit(139)"])
def test_a_gpu_that_fails_its_first_operation_is_not_used(monkeypatch, fault):
    broken = f"""import os, torch
torch.accelerator.current_accelerator = lambda **_: torch.device("cuda")
torch.cuda.is_bf16_supported = lambda **_: True
def ones(*_, **__): {fault}
torch.ones = ones"""
    monkeypatch.setattr(hardware, "_TRIAL", broken + hardware._TRIAL)
    assert hardware.usable_hardware.__wrapped__() == Hardware()


def test_the_trial_itself_passes_on_a_sound_machine(capsys):
    exec(hardware._TRIAL, {})
    assert capsys.readouterr().out.split()[1] in ("True", "False")
