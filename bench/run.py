"""Runs Mercer beside its peers, and prints a Markdown table of time, memory, error and ratio."""

import argparse
import fnmatch
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from job import Job
from jobs import JOBS

Figures = dict[str, Any]


def best_settings(threads: int | None) -> dict[str, str]:
    """OpenBLAS chooses its own kernels, and PyTorch gets huge pages, as NumPy and Mercer do."""
    forced = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    environment = {name: value for name, value in os.environ.items() if name not in forced}
    environment["THP_MEM_ALLOC_ENABLE"] = "1"
    if threads:
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
            environment[name] = str(threads)
    return environment


def measure(job: Job, contestant: str, environment: dict[str, str]) -> Figures:
    command = [sys.executable, str(Path(__file__).with_name("measure.py")), job.name, contestant]
    child = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if child.returncode != 0:
        print(child.stderr, file=sys.stderr)
        return {"skipped": f"failed with status {child.returncode}", "failed": True}
    figures: Figures = json.loads(child.stdout.splitlines()[-1])
    return figures


def is_ours(contestant: str) -> bool:
    return contestant.startswith("Mercer")


def cells(job: Job, contestant: str, results: dict[str, Figures]) -> list[str]:
    figures = results[contestant]
    if "skipped" in figures:
        return [f"skipped: {figures['skipped']}", "", "", "", ""]
    memory = "" if figures["memory"] is None else f"{figures['memory'] / 1e6:.0f}"
    measured = [f"{figures['seconds']:.3g}", memory, f"{figures['error']:.2g}"]
    if job.remark:
        return [*measured[:2], f"{figures['error']:.4g}", "", figures["remark"]]
    peers = [f["seconds"] for name, f in results.items() if not is_ours(name) and "seconds" in f]
    if not is_ours(contestant) or not peers:
        return [*measured, "", ""]
    ratio = min(peers) / figures["seconds"]
    verdict = f"{job.target:g}x, {'met' if ratio >= job.target else 'missed'}" if job.target else ""
    return [*measured, f"**{ratio:.3g}x**", verdict]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Jobs: {' '.join(JOBS)}")
    parser.add_argument("patterns", nargs="*", default=["*"], help="jobs to run, such as 'gram-*'")
    parser.add_argument("--threads", type=int, help="default: every core")
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    arguments = parser.parse_args()
    names = [name for name in JOBS if any(fnmatch.fnmatch(name, p) for p in arguments.patterns)]
    if not names:
        parser.error("no job matches")

    environment = best_settings(arguments.threads)
    failed = False
    print("| Job | Library | Seconds | Peak MB | Error | Ratio | Target |")
    print("|---|---|--:|--:|--:|--:|---|")
    for job in (JOBS[name] for name in names):
        chosen = [name for name in job.contestants if is_ours(name) or not arguments.alone]
        results = {name: measure(job, name, environment) for name in chosen}
        failed |= any("failed" in figures for figures in results.values())
        for index, name in enumerate(results):
            row = ["" if index else job.title, name, *cells(job, name, results)]
            print(f"| {' | '.join(row)} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
