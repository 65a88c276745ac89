"""Runs clang-tidy on every C file that the build compiles: tidy.py BUILD_FOLDER."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path


def tidy(database: Path, source: str) -> bool:
    ignore_gcc_flags = "--extra-arg=-Wno-unknown-warning-option"
    command = ["clang-tidy", "--quiet", ignore_gcc_flags, "-p", str(database), source]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def main(build: Path) -> int:
    # The engine's sources are compiled per precision and instruction set: one variant will do.
    entries = json.loads((build / "compile_commands.json").read_text())
    variants = {entry["file"]: entry for entry in entries}
    database = build / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(variants.values())))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        passed = list(pool.map(partial(tidy, database), variants))
    print(f"clang-tidy: {sum(passed)} of {len(passed)} files are clean")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
