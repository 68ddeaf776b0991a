"""What this machine will compute on."""

from boxless.core.hardware import gpu_partitions, memory_mb, real_cores, visible_gpus
from boxless.workflow.checks.findings import Findings


def check_devices(findings: Findings) -> None:
    found = f"{real_cores()} cores, {memory_mb() / 1000:.0f} GB of memory"
    if cards := visible_gpus():
        from boxless.core.devices import device_name, usable_gpu

        with findings.noting():
            found += f", {len(cards)} × {device_name(usable_gpu())}"
    else:
        found += ", and no GPU, so every network runs on the CPU"
    findings.facts.append(f"Devices: {found}.")
    if partitions := gpu_partitions():
        findings.facts.append(
            f"Slurm's partitions with GPUs: {', '.join(dict.fromkeys(partitions))}."
        )
