"""Turns the public headers into cffi's declarations: declare.py INCLUDE_FOLDER OUTPUT."""

import re
import sys
from pathlib import Path

from cffi import FFI

INCLUDE = re.compile(r"^#include <(mercer/\w+\.h)>$", re.MULTILINE)
NOT_FOR_CFFI = re.compile(r"^#(?:.*\\\n)*.*$|\bMERCER_API\b", re.MULTILINE)


def expand(folder: Path, header: str, seen: set[str]) -> str:
    """The header's text, with each header that it includes in place the first time."""
    if header in seen:
        return ""
    seen.add(header)
    text = (folder / header).read_text(encoding="utf-8")
    return INCLUDE.sub(lambda match: expand(folder, match[1], seen), text)


def main(folder: str, output: str) -> None:
    ffi = FFI()
    ffi.cdef(NOT_FOR_CFFI.sub("", expand(Path(folder), "mercer/mercer.h", set())))
    ffi.set_source("mercer._declarations", None)
    ffi.emit_python_code(output)
    Path(output).touch()  # cffi leaves an unchanged file alone, and the build would repeat


if __name__ == "__main__":
    main(*sys.argv[1:])
