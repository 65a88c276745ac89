"""Times one contestant on one job, in a process of its own, and prints the figures as JSON."""

import json
import re
import sys
import time
from pathlib import Path
from typing import Any

from job import SkippedError, Work
from jobs import JOBS

LEAST_RUNS = 5
LEAST_SECONDS = 2.0
MOST_SECONDS = 20.0


def resident_bytes(field: str) -> int:
    match = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    return int(match[1]) * 1024 if match else 0


def first_run(work: Work) -> tuple[Any, float, int | None]:
    """The result, the time, and how far the run raised the process's memory (Linux only)."""
    reset = Path("/proc/self/clear_refs")
    if reset.exists():
        reset.write_text("5")
        before = resident_bytes("VmRSS")
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    return result, seconds, resident_bytes("VmHWM") - before if reset.exists() else None


def measure(job_name: str, contestant: str) -> dict[str, Any]:
    job = JOBS[job_name]
    data = job.data()
    work = job.contestants[contestant](*data)
    result, seconds, memory = first_run(work)
    memory = getattr(result, "memory", memory)  # of a child process
    error = job.error(result, *data)
    if job.remark:
        remark = job.remark(result, *data)
        return {"seconds": seconds, "memory": memory, "error": error, "remark": remark}
    times = [seconds]
    spent = seconds
    while spent < (MOST_SECONDS if len(times) < LEAST_RUNS else LEAST_SECONDS):
        del result
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return {"seconds": min(times), "memory": memory, "error": error}


if __name__ == "__main__":
    try:
        figures = measure(*sys.argv[1:])
    except (SkippedError, ImportError) as reason:
        figures = {"skipped": str(reason)}
    print(f"\n{json.dumps(figures)}")
