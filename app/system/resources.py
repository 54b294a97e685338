"""What Lanwarden and the whole system use: CPU, memory, disk operations, network and power."""

import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

SYSFS = Path("/sys/class")


@dataclass(frozen=True, slots=True)
class Usage:
    """Means over `samples` equal periods, but for `drops`, a sum. None is what this system cannot tell."""

    samples: int
    own_cpu: float  # percent of all cores
    system_cpu: float
    own_memory: float  # bytes
    system_memory: float
    own_iops: float | None
    system_iops: float | None
    own_mbps: float  # the traffic that was inspected
    system_mbps: float
    own_watts: float  # always an estimate
    system_watts: float
    watts_measured: bool
    temperature: float | None  # degrees Celsius
    drops: int


class Counters(NamedTuple):
    """Totals that only grow, until a process ends or an interface is re-created."""

    clock: float
    own_cpu_seconds: float
    system_cpu_seconds: float
    own_disk_bytes: float
    disk_bytes: float
    disk_operations: float
    captured_bytes: float
    network_bytes: float
    drops: float


class ResourceSampler:
    """Measures this process and its children, the dashboard among them."""

    def __init__(self, idle_watts: float, max_watts: float) -> None:
        self.idle_watts = idle_watts
        self.max_watts = max_watts
        self._last = _counters([psutil.Process()], captured_bytes=0, drops=0)

    def sample(self, captured_bytes: int, drops: int) -> Usage:
        """Usage since the last call, given the capture's running totals."""
        this = psutil.Process()
        family = [this, *this.children()]
        now = _counters(family, captured_bytes, drops)
        used = Counters(*(max(0.0, new - old) for new, old in zip(now, self._last, strict=True)))
        self._last = now

        core_seconds = used.clock * (psutil.cpu_count() or 1)
        own_busy = min(1.0, used.own_cpu_seconds / core_seconds)
        system_busy = min(1.0, used.system_cpu_seconds / core_seconds)
        iops = used.disk_operations / used.clock if now.disk_operations else None
        # The kernel counts a process's disk bytes but not its operations, so they are shared out by bytes.
        disk_share = min(1.0, used.own_disk_bytes / used.disk_bytes) if used.disk_bytes else 0.0
        microwatts = _highest("hwmon/*/power1_input")
        millidegrees = _highest("thermal/thermal_zone*/temp")
        memory = psutil.virtual_memory()
        return Usage(
            samples=1,
            own_cpu=100 * own_busy,
            system_cpu=100 * system_busy,
            own_memory=sum(map(_memory, family)),
            system_memory=memory.total - memory.available,
            own_iops=iops * disk_share if iops is not None and hasattr(this, "io_counters") else None,
            system_iops=iops,
            own_mbps=used.captured_bytes * 8e-6 / used.clock,
            system_mbps=used.network_bytes * 8e-6 / used.clock,
            own_watts=self.estimated_watts(own_busy) - self.idle_watts,
            system_watts=self.estimated_watts(system_busy) if microwatts is None else microwatts / 1e6,
            watts_measured=microwatts is not None,
            temperature=None if millidegrees is None else millidegrees / 1000,
            drops=int(used.drops),
        )

    def estimated_watts(self, busy_share: float) -> float:
        """The LSTM-DAC paper's Equation 19, E = P_active T_active + P_idle T_idle, over one second."""
        return self.max_watts * busy_share + self.idle_watts * (1 - busy_share)


def merge(earlier: Usage | None, later: Usage) -> Usage:
    """Both periods as one."""
    if earlier is None:
        return later
    samples = earlier.samples + later.samples
    merged = asdict(later)
    for name, old in asdict(earlier).items():
        new = merged[name]
        if old is not None:
            merged[name] = old if new is None else (old * earlier.samples + new * later.samples) / samples
    merged.update(
        samples=samples,
        drops=earlier.drops + later.drops,
        watts_measured=earlier.watts_measured and later.watts_measured,
    )
    return Usage(**merged)


def _counters(family: list[psutil.Process], captured_bytes: int, drops: int) -> Counters:
    own_cpu_seconds = own_disk_bytes = 0.0
    for process in family:
        with suppress(psutil.Error):
            own = process.cpu_times()
            own_cpu_seconds += own.user + own.system + own.children_user + own.children_system
            if hasattr(process, "io_counters"):  # absent from kernels without I/O accounting
                io = process.io_counters()
                own_disk_bytes += io.read_bytes + io.write_bytes
    cpu = psutil.cpu_times()
    disk = psutil.disk_io_counters()
    return Counters(
        clock=time.monotonic(),
        own_cpu_seconds=own_cpu_seconds,
        system_cpu_seconds=cpu.user + cpu.nice + cpu.system + cpu.irq + cpu.softirq,
        own_disk_bytes=own_disk_bytes,
        disk_bytes=disk.read_bytes + disk.write_bytes if disk else 0,
        disk_operations=disk.read_count + disk.write_count if disk else 0,
        captured_bytes=captured_bytes,
        network_bytes=_network_bytes(),
        drops=drops,
    )


def _network_bytes() -> int:
    """Bytes in and out of physical ports, where there are any: bridges and VLANs would count them again."""
    links = {name: io.bytes_recv + io.bytes_sent for name, io in psutil.net_io_counters(pernic=True).items()}
    links.pop("lo", None)
    physical = [count for name, count in links.items() if (SYSFS / "net" / name / "device").exists()]
    return sum(physical or links.values())


def _memory(process: psutil.Process) -> int:
    """Proportional set size, which counts shared libraries once; resident size where that may not be read."""
    with suppress(psutil.Error):
        return process.memory_full_info().pss
    with suppress(psutil.Error):
        return process.memory_info().rss
    return 0


def _highest(sensors: str) -> int | None:
    readings = []
    for path in SYSFS.glob(sensors):
        with suppress(OSError, ValueError):
            readings.append(int(path.read_text()))
    return max(readings, default=None)
