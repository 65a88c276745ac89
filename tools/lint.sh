#!/bin/sh
# Runs every linter, also after one has failed: lint.sh BUILD_FOLDER.
set -u
failed=

check() {
    echo "lint: $*"
    "$@" || failed="$failed
  $*"
}

c_format() {
    git ls-files -z --cached --others --exclude-standard '*.c' '*.h' |
        xargs -0 clang-format --dry-run --Werror
}

check python tools/check_layers.py .
check c_format
check ruff format --check --quiet
check ruff check --quiet
check mypy
check python tools/tidy.py "$1"

[ -z "$failed" ] || { echo "lint failed:$failed" >&2 && exit 1; }
