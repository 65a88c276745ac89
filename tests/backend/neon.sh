#!/bin/sh
# Cross-compiles the engine for 64-bit Arm and runs its tests under emulation.
# Usage: neon.sh REPOSITORY BUILD_FOLDER LIBRARY_SOURCES...
set -eu

for tool in aarch64-linux-gnu-gcc qemu-aarch64; do
    if ! command -v "$tool" >/dev/null; then
        echo "$tool is not installed"
        exit 77
    fi
done

root=$1
tests=$root/tests/backend
mkdir -p "$2"
cd "$2"
shift 2
rm -f ./*.o

compile() {
    aarch64-linux-gnu-gcc -std=c11 -D_GNU_SOURCE -ffp-contract=off -fno-math-errno -fopenmp \
        -ffunction-sections -I"$root/include" -I"$root/src" -I"$root/tests" "$@"
}

# The linker drops what the tests never call, and with it every need for other libraries.
run() {
    compile -O1 -static -Wl,--gc-sections "$@" ./*.o -lm -o test
    OMP_WAIT_POLICY=passive qemu-aarch64 ./test --reduced
}

for bits in 32 64; do
    compile -O3 -c -DVARIANT=VARIANT_neon_$bits -DREAL_BITS=$bits \
        "$root/src/backend/cpu/variant.c" -o variant_$bits.o
done
compile -O1 -c "$@" "$tests/no_dense.c"

export MERCER_ISA=neon
for bits in 32 64; do
    run -DREAL_BITS=$bits "$tests/elementary_main.c" "$tests/elementary.c"
done
run "$tests/conformance.c" "$tests/reference.c" "$tests/samples.c" "$tests/trial.c"
