"""Checks that each folder includes only what it may: check_layers.py SOURCE_FOLDER."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Every folder may also include its own headers and the public ones.
BACKEND = ("src/backend/backend.h", "src/backend/host.h")
BELOW_GRAM = ("src/base/", "src/kernel/", *BACKEND, "src/solve/")
MAY_INCLUDE: dict[str, tuple[str, ...]] = {
    "include/": (),
    "src/base/": (),
    "src/kernel/": ("src/base/",),
    "src/backend/": ("src/base/", "src/kernel/"),
    "src/solve/": ("src/base/", *BACKEND),
    "src/gram/": BELOW_GRAM,
    "src/model/": (*BELOW_GRAM, "src/gram/", "src/io/"),
    "src/io/": ("src/base/",),
    "src/mpi/": ("src/base/",),
    "cli/": (),
    "python/": (),
    "examples/": (),
}

# What belongs in one folder only: (its name, its home, how to recognise it).
CONFINED = [
    (
        "an intrinsic",
        "src/backend/",
        r"\w*intrin\.h|arm_(neon|sve)\.h|\b(_mm\d*_|__m\d{3}|__builtin_ia32_|vector_size\b)",
    ),
    (
        "BLAS",
        "src/backend/",
        r"blas\.h|lapacke?\.h|\b(cblas_|LAPACKE_|openblas_|MERCER_BLAS_PREFIX)"
        r"|\b[sd](ge|sy|tr|po|or)[a-z]{2,3}_\s*\(",
    ),
    ("CUDA", "src/backend/", r"<cu(da|blas|solver)\w*\.h>"),
    ("MPI", "src/mpi/", r"<mpi\.h>"),
]

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)


def locate(root: Path, source: Path, header: str) -> str | None:
    """The project's file that an #include names, or None for a system header."""
    for folder in (source.parent, root / "src", root / "include", root):
        path = (folder / header).resolve()
        if path.is_file() and path.is_relative_to(root):
            return path.relative_to(root).as_posix()
    return None


def faults(root: Path, source: Path) -> Iterator[str]:
    name = source.relative_to(root).as_posix()
    layer = next((layer for layer in MAY_INCLUDE if name.startswith(layer)), None)
    if layer is None:
        yield f"{name}: its folder is not a known layer"
        return
    allowed = (layer, "include/", *MAY_INCLUDE[layer])
    code = COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), source.read_text("utf-8"))
    for number, line in enumerate(code.splitlines(), 1):
        include = INCLUDE.match(line)
        header = include and locate(root, source, include[1])
        if header and not header.startswith(allowed):
            yield f"{name}:{number}: {layer} may not include {header}"
        for what, home, pattern in CONFINED:
            if layer != home and re.search(pattern, line):
                yield f"{name}:{number}: {what} belongs in {home}"


def main(root: Path) -> int:
    folders = sorted({layer.split("/")[0] for layer in MAY_INCLUDE})
    sources = [path for folder in folders for path in sorted((root / folder).rglob("*.[ch]"))]
    found = [fault for source in sources for fault in faults(root, source)]
    print(*found, f"layers: {len(found)} faults in {len(sources)} files", sep="\n")
    return 0 if sources and not found else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
