#!/bin/sh
# Installs Mercer as users do, and uses it away from the checkout:
# check_install.sh PIP_SOURCE CMAKE_BUILD_FOLDER, where the source is "." or a git+file:// address.
set -eu
tools=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH

echo "install check: pip install $1"
python3 -m venv "$work/venv"
"$work/venv/bin/pip" install --quiet --disable-pip-version-check "$1"
cmake --install "$2" --prefix "$work/prefix" >/dev/null
cd "$work"

PATH="$work/venv/bin:/usr/bin:/bin" "$tools/demo.sh" . >/dev/null
venv/bin/python - <<'END'
from pathlib import Path

import mercer
import numpy as np

assert (Path(mercer.__file__).parent / "lib/OPENBLAS_LICENSE.txt").is_file()
table = np.loadtxt("test.csv", delimiter=",", skiprows=1)
X, y = table[:, :3], table[:, 3]
assert mercer.KernelRidge(kernel="rbf", alpha=0.01).fit(X, y).score(X, y) > 0.99
model = mercer.load("arm.mercer")
del model.feature_names_in_
np.testing.assert_allclose(model.predict(X), np.loadtxt("predictions.csv", skiprows=1), atol=1e-12)
END

echo "install check: cmake --install"
cat >main.c <<'END'
#include <mercer/mercer.h>
#include <string.h>
int main(void) { return strcmp(mercer_version(), MERCER_VERSION); }
END
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.19)
project(User C)
find_package(Mercer REQUIRED)
add_executable(main main.c)
target_link_libraries(main Mercer::mercer)
END
cmake -S . -B user -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build user >/dev/null
user/main
export PKG_CONFIG_PATH="$(dirname "$(find "$work/prefix" -name mercer.pc)")"
cc main.c $(pkg-config --cflags --libs mercer) -Wl,-rpath,"$PKG_CONFIG_PATH/.." -o main
./main
prefix/bin/mercer score arm.mercer test.csv >/dev/null
echo "install check: passed"
