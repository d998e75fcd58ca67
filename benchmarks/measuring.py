"""Times whole processes, as a user or a CI job meets them."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

# A child inherits its parent's peak memory, and ours holds the sandbox. So a small process starts each one.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as report:
    print(time.perf_counter() - started, usage.ru_maxrss, usage.ru_utime + usage.ru_stime, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
"""
_RSS_UNITS_PER_MB = 2**20 if sys.platform == "darwin" else 2**10


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    requests: int
    cpu_seconds: float  # with the processes that it forks, and without the sandbox

    def then(self, other):
        return Cost(
            self.seconds + other.seconds,
            max(self.megabytes, other.megabytes),
            self.requests + other.requests,
            self.cpu_seconds + other.cpu_seconds,
        )

    def cells(self):
        return [f"{self.seconds:.2f} s", f"{self.megabytes:.0f} MB", f"{self.requests:,}"]


def measure(stack, command, environ, expect=""):
    """Fails unless the command succeeds and prints `expect`: a run that did less would look fast."""
    environ = {"PATH": os.environ["PATH"], "SSL_CERT_FILE": str(stack.certificates), **environ}
    stack.requests.clear()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report")
        line = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, [report, *command])]
        done = subprocess.run(line, env=environ, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        if done.returncode != 0 or expect not in done.stdout:
            raise SystemExit(
                f"{' '.join(map(str, command))} failed:\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
            )
        seconds, peak, cpu_seconds = report.read_text().split()
    return Cost(float(seconds), int(peak) / _RSS_UNITS_PER_MB, len(stack.requests), float(cpu_seconds))


def median(costs):
    return Cost(*map(statistics.median_low, zip(*costs, strict=True)))
