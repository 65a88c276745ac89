/* The cross build has no BLAS, and the calls that it tests need none. */
#include "backend/cpu/cpu.h"

const DenseOperations CPU_DENSE = {0};
