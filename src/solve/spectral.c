#include "solve/spectral.h"

#include "solve/columns.h"

#include <float.h>
#include <math.h>

double spectral_bytes(int64_t size) {
    return 3 * sizeof(double) * (double)size * (double)size;
}

double spectral_noise(int64_t size, double norm) {
    return DBL_EPSILON * (4 + sqrt((double)size)) * norm;
}

/* P K P = K - u g' - g u', with g = K u - (u' K u / 2) u. Sets *removed to u' K u. */
static mercer_status project(mercer_context *context, Arena *arena, const Operator *k,
                             const double *u, Matrix a, double *removed) {
    Matrix normal = mercer_matrix_float64(u, k->size, 1);
    Matrix g;
    TRY(matrix_duplicate(context, arena, normal, &g));
    TRY(map_apply(context, k->map, normal, g));
    column_dots(normal, g, removed);
    add_columns(-0.5, removed, normal, g);
    Matrix sides[2];
    TRY(backend_import(context, arena, k->backend, normal, MERCER_FLOAT64, &sides[0]));
    TRY(backend_import(context, arena, k->backend, g, MERCER_FLOAT64, &sides[1]));
    for (int i = 0; i < 2; i++)
        TRY(k->backend->dense->multiply(context, -1, sides[i], matrix_transposed(sides[1 - i]), 1,
                                        a));
    return MERCER_OK;
}

mercer_status spectral_decompose(mercer_context *context, Arena *arena, const Operator *k,
                                 const double *u, bool with_vectors, Decomposition *d) {
    const DenseOperations *dense = k->backend->dense;
    int64_t n = k->size;
    TRY(mercer_context_check_memory(context, spectral_bytes(n) / (with_vectors ? 1 : 3),
                                    "the eigendecomposition"));
    TRY(k->backend->allocate(context, arena, MERCER_FLOAT64, n, n, &d->vectors));
    TRY(progress_span(context, 0, 0));
    TRY(k->store(context, k->map.self, 0, 0, d->vectors));
    double removed = 0;
    if (u)
        TRY(project(context, arena, k, u, d->vectors, &removed));
    ALLOCATE(context, arena, d->values, n);
    TRY((with_vectors ? dense->diagonalise : dense->eigenvalues)(context, d->vectors, d->values));
    d->noise = spectral_noise(n, fmax(fmax(-d->values[0], d->values[n - 1]), fabs(removed)));
    if (!isfinite(d->noise))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the eigenvalues of K overflow");
    return MERCER_OK;
}

static mercer_status solve(mercer_context *context, Arena *arena, const Operator *k, double shift,
                           const double *u, Matrix b, Matrix x, Spectrum *spectrum) {
    const Backend *backend = k->backend;
    int64_t n = k->size;
    Decomposition d;
    TRY(spectral_decompose(context, arena, k, u, true, &d));
    Matrix vectors = d.vectors;
    double *values = d.values, noise = d.noise;
    *spectrum = (Spectrum){.least = values[0], .greatest = values[n - 1]};
    for (int64_t i = 0; i < n; i++) {
        bool lost = fabs(values[i] + shift) <= noise;
        spectrum->dropped += lost;
        values[i] = lost ? 0 : 1 / (values[i] + shift);
    }
    /* u is always a null vector, and no part of the problem. */
    if (u && shift <= noise && spectrum->dropped > 0)
        spectrum->dropped--;

    Matrix given, components, solution;
    TRY(backend_import(context, arena, backend, b, MERCER_FLOAT64, &given));
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, n, b.columns, &components));
    TRY(backend->stage(context, arena, x, &solution));
    TRY(backend->dense->multiply(context, 1, vectors, given, 0, components));
    TRY(backend->dense->scale(context, components, values, NULL));
    TRY(backend->dense->multiply(context, 1, matrix_transposed(vectors), components, 0, solution));
    return backend->copy(context, solution, x);
}

mercer_status spectral_solve(mercer_context *context, const Operator *k, double shift,
                             const double *u, Matrix b, Matrix x, Spectrum *spectrum) {
    Arena arena = {0};
    return arena_finish(&arena, solve(context, &arena, k, shift, u, b, x, spectrum));
}
