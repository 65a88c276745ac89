/* Compiled for any CPU, so that it can skip the checks where they would not run. */
#include "elementary_checks.h"

#include <mercer/api.h>

int main(void) {
    return mercer_instruction_set() ? count_elementary_failures() > 0 : 77;
}
