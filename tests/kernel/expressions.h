/* Kernels that the fixture owns. */
#ifndef MERCER_TESTS_KERNEL_EXPRESSIONS_H
#define MERCER_TESTS_KERNEL_EXPRESSIONS_H

#include "kernel/kernel.h"
#include "kernel/program.h"
#include "support.h"

#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static inline void release_kernel(void *kernel) {
    mercer_kernel_destroy(kernel);
}

static inline const mercer_kernel *owned(Fixture *fixture, mercer_kernel *kernel) {
    assert_ok(fixture, arena_adopt(fixture->context, &fixture->arena, kernel, release_kernel));
    return kernel;
}

static inline const mercer_kernel *parsed(Fixture *fixture, const char *expression) {
    mercer_kernel *kernel = NULL;
    assert_ok(fixture, mercer_kernel_parse(fixture->context, expression, &kernel));
    return owned(fixture, kernel);
}

static inline const mercer_kernel *resolved(Fixture *fixture, const char *expression,
                                            KernelData data) {
    const mercer_kernel *kernel = NULL;
    assert_ok(fixture, kernel_resolve(fixture->context, &fixture->arena,
                                      parsed(fixture, expression), &data, &kernel));
    return kernel;
}

static inline Program lowered(Fixture *fixture, const mercer_kernel *kernel, int64_t columns) {
    Program program;
    assert_ok(fixture, program_lower(fixture->context, &fixture->arena, kernel, columns, &program));
    return program;
}

/* Data with columns but no rows, which is enough for a kernel that leaves no scale open. */
static inline KernelData no_rows(int64_t columns) {
    return (KernelData){.x = mercer_matrix_float64(NULL, 0, columns)};
}

/* `before` repeated, then `middle`, then `after` repeated. */
static inline char *repeated(Fixture *fixture, int count, const char *before, const char *middle,
                             const char *after) {
    size_t size = (size_t)count * (strlen(before) + strlen(after)) + strlen(middle) + 1;
    char *text = arena_allocate(fixture->context, &fixture->arena, (int64_t)size, 1);
    assert_non_null(text);
    char *end = text;
    for (int i = 0; i <= 2 * count; i++)
        end = stpcpy(end, i < count ? before : i == count ? middle : after);
    return text;
}

#endif
