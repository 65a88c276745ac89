import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "tools/check_layers.py"
HEADERS = ["src/base/a.h", "src/io/a.h", "src/model/a.h", "src/backend/backend.h"]
HEADERS += ["src/backend/cpu/a.h", "include/mercer/a.h"]


@pytest.mark.parametrize(
    ("source", "line", "allowed"),
    [
        ("src/model/b.c", '#include "io/a.h"', True),
        ("src/io/b.c", '#include "model/a.h"', False),
        ("src/base/b.c", '#include "../io/a.h"', False),
        ("src/solve/b.c", '#include "backend/backend.h"', True),
        ("src/solve/b.c", '#include "backend/cpu/a.h"', False),
        ("cli/b.c", "#include <mercer/a.h>", True),
        ("cli/b.c", "#  include <base/a.h>", False),
        ("include/mercer/b.h", '#include "base/a.h"', False),
        ("src/backend/cpu/b.c", "#include <immintrin.h>", True),
        ("src/gram/b.c", "#include <immintrin.h>", False),
        ("src/solve/b.c", "void dpotrf_(void);", False),
        ("src/solve/b.c", "/* as dpotrf_() does */", True),
        ("src/new/b.c", "", False),
    ],
)
def test_layer_check(source, line, allowed, tmp_path):
    for name in (*HEADERS, source):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(line if name == source else "")
    result = subprocess.run([sys.executable, CHECK, tmp_path], capture_output=True, text=True)
    assert result.returncode == (0 if allowed else 1)
    assert (source in result.stdout) != allowed
