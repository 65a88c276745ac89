/* Kernel operators, and a plain long-double solve to hold the solvers to. */
#ifndef MERCER_TESTS_SOLVE_OPERATORS_H
#define MERCER_TESTS_SOLVE_OPERATORS_H

#include "support.h"

#include "gram/operator.h"
#include "kernel/kernel.h"

static inline Program *make_program(Fixture *f, const char *expression, Matrix x) {
    mercer_kernel *kernel;
    const mercer_kernel *resolved;
    Program *program = arena_allocate(f->context, &f->arena, 1, sizeof *program);
    assert_ok(f, mercer_kernel_parse(f->context, expression, &kernel));
    assert_ok(f, kernel_resolve(f->context, &f->arena, kernel, &(KernelData){.x = x}, &resolved));
    mercer_kernel_destroy(kernel);
    assert_ok(f, program_lower(f->context, &f->arena, resolved, x.columns, program));
    return program;
}

static inline Operator make_operator(Fixture *f, const char *expression, Matrix x) {
    Operator k;
    assert_ok(f, gram_operator(f->context, &f->arena, make_program(f, expression, x), x, &k));
    return k;
}

static inline Matrix whole_matrix(Fixture *f, const Operator *k) {
    Matrix a = random_matrix(f, MERCER_FLOAT64, k->size, k->size);
    assert_ok(f, k->store(f->context, k->map.self, 0, 0, a));
    return a;
}

/* Gauss-Jordan elimination with row exchanges. `rows` is n x (n + 1); its last column is the
 * right-hand side, and becomes the solution. */
static inline void eliminate(long double *rows, int64_t n) {
    int64_t width = n + 1;
    for (int64_t k = 0; k < n; k++) {
        int64_t best = k;
        for (int64_t i = k; i < n; i++)
            best = fabsl(rows[i * width + k]) > fabsl(rows[best * width + k]) ? i : best;
        long double pivot = rows[best * width + k];
        for (int64_t j = k; j < width; j++) {
            long double entry = rows[best * width + j];
            rows[best * width + j] = rows[k * width + j];
            rows[k * width + j] = entry / pivot;
        }
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = n; i != k && j >= k; j--)
                rows[i * width + j] -= rows[i * width + k] * rows[k * width + j];
    }
}

#endif
