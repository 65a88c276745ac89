#!/bin/sh
# Installs the missing system packages of each named set: deps.sh [build] [test] [lint].
set -eu

packages=
for set in "$@"; do
    case $set in
    build)
        packages="$packages build-essential cmake ninja-build pkg-config python3-venv"
        packages="$packages libopenblas-dev libcsv-dev zlib1g-dev libjansson-dev libcmocka-dev"
        packages="$packages librandom123-dev"
        ;;
    test)
        packages="$packages locales" # to build one with a decimal comma
        packages="$packages libsvm-tools" # the reference for svm-train and its kin
        if [ "$(uname -m)" = x86_64 ]; then # to run the NEON code
            packages="$packages qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross"
        fi
        ;;
    lint) packages="$packages git clang-tidy libomp-dev" ;;
    *) echo "deps.sh: no set of packages is named '$set'" >&2 && exit 2 ;;
    esac
done

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Mercer needs your system's equivalents of:$packages" >&2
    exit 0
fi

missing=
for package in $packages; do
    if ! dpkg-query --show --showformat '${Status}\n' "$package" 2>/dev/null |
        grep -q 'ok installed'; then
        missing="$missing $package"
    fi
done
[ -n "$missing" ] || exit 0

as_root=
if [ "$(id -u)" != 0 ]; then
    as_root=sudo
    if ! command -v sudo >/dev/null; then
        echo "As root, run: apt-get update && apt-get install$missing" >&2
        exit 1
    fi
fi
echo "Installing$missing"
# One unreachable source fails the update, though the others may have all that is needed.
$as_root apt-get update -qq || true
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
