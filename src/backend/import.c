#include "backend/backend.h"

mercer_status backend_import(mercer_context *context, Arena *arena, const Backend *backend,
                             Matrix host, Precision precision, Matrix *device) {
    if (host.precision == precision && host.column_stride == 1 && host.row_stride == host.columns)
        TRY(backend->stage(context, arena, host, device));
    else
        TRY(backend->allocate(context, arena, precision, host.rows, host.columns, device));
    return backend->copy(context, host, *device);
}

static mercer_status multiply(mercer_context *context, Arena *arena, double alpha,
                              const Matrix *host, double beta) {
    const Backend *backend = backend_of(context);
    Matrix device[3];
    for (int k = 0; k < 3; k++) {
        TRY(backend->stage(context, arena, host[k], &device[k]));
        if (k < 2 || beta != 0)
            TRY(backend->copy(context, host[k], device[k]));
    }
    TRY(backend->dense->multiply(context, alpha, device[0], device[1], beta, device[2]));
    return backend->copy(context, device[2], host[2]);
}

mercer_status host_multiply(mercer_context *context, double alpha, Matrix a, Matrix b, double beta,
                            Matrix c) {
    if (c.rows == 0 || c.columns == 0)
        return MERCER_OK;
    if (a.columns == 0) { /* which BLAS would not scale c for, if it is a vector */
        for (int64_t i = 0; beta != 1 && i < c.rows; i++)
            for (int64_t j = 0; j < c.columns; j++)
                matrix_set(c, i, j, beta == 0 ? 0 : beta * matrix_get(c, i, j));
        return MERCER_OK;
    }
    Arena arena = {0};
    return arena_finish(&arena, multiply(context, &arena, alpha, (Matrix[]){a, b, c}, beta));
}
