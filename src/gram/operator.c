#include "gram/operator.h"

#include "kernel/coordinates.h"
#include "solve/cholesky.h"

/* In operations: reading an entry back from memory, and computing one that is worth keeping. */
static const double READING_COST = 32;
static const double KEEPING_COST = 200;

typedef struct Gram {
    Arena *arena;
    Matrix x;
    Basis float64, float32; /* the second is prepared on demand */
    Matrix kept;            /* on the device */
} Gram;

static mercer_status apply_computed(mercer_context *context, void *self, Matrix v, Matrix out) {
    const Gram *gram = self;
    return basis_multiply(context, &gram->float64, NULL, v, out);
}

static mercer_status store_computed(mercer_context *context, void *self, int64_t row,
                                    int64_t column, Matrix out) {
    Gram *gram = self;
    Basis *basis = out.precision == MERCER_FLOAT32 ? &gram->float32 : &gram->float64;
    if (!basis->points)
        TRY(basis_prepare(context, gram->arena, gram->float64.program, gram->x, out.precision,
                          basis));
    return basis->backend->store(context, basis->points, basis->points, row, column, out);
}

static mercer_status multiply_kept(mercer_context *context, Arena *arena, const Gram *gram,
                                   Matrix host_v, Matrix out) {
    const Backend *backend = gram->float64.backend;
    Matrix v, product;
    TRY(backend_import(context, arena, backend, host_v, MERCER_FLOAT64, &v));
    TRY(backend->stage(context, arena, out, &product));
    TRY(backend->dense->multiply(context, 1, gram->kept, v, 0, product));
    return backend->copy(context, product, out);
}

static mercer_status apply_kept(mercer_context *context, void *self, Matrix v, Matrix out) {
    Arena arena = {0};
    return arena_finish(&arena, multiply_kept(context, &arena, self, v, out));
}

static mercer_status store_kept(mercer_context *context, void *self, int64_t row, int64_t column,
                                Matrix out) {
    const Gram *gram = self;
    return gram->float64.backend->copy(
        context, matrix_block(gram->kept, row, column, out.rows, out.columns), out);
}

static bool worth_keeping(mercer_context *context, const Program *program, Matrix x) {
    int64_t n = x.rows;
    double bytes = sizeof(double) * (double)n * (double)n + cholesky_bytes(n, MERCER_FLOAT64);
    return program_cost(program, x) > KEEPING_COST &&
           mercer_context_check_memory(context, 1.25 * bytes, "keeping K") == MERCER_OK;
}

static mercer_status create(mercer_context *context, Arena *arena, const Program *program, Matrix x,
                            bool keep, Operator *k) {
    Gram *gram;
    double *diagonal;
    ALLOCATE(context, arena, gram, 1);
    ALLOCATE(context, arena, diagonal, x.rows);
    *gram = (Gram){.arena = arena, .x = x};
    TRY(basis_prepare(context, arena, program, x, MERCER_FLOAT64, &gram->float64));
    const Backend *backend = gram->float64.backend;
    Matrix host_diagonal = mercer_matrix_float64(diagonal, x.rows, 1);
    if (!keep) {
        *k = (Operator){{apply_computed, gram},  store_computed, backend, x.rows, diagonal,
                        program_cost(program, x)};
        return backend->diagonal(context, gram->float64.points, host_diagonal);
    }
    *k = (Operator){{apply_kept, gram}, store_kept, backend, x.rows, diagonal, READING_COST};
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, x.rows, x.rows, &gram->kept));
    TRY(store_computed(context, gram, 0, 0, gram->kept));
    return backend->copy(context, matrix_diagonal(gram->kept), host_diagonal);
}

mercer_status gram_operator_kept(mercer_context *context, Arena *arena, const Program *program,
                                 Matrix x, Operator *k) {
    TRY(progress_begin(context, "computing the kernel"));
    TRY(create(context, arena, program, x, true, k));
    return progress_end(context);
}

mercer_status gram_operator(mercer_context *context, Arena *arena, const Program *program, Matrix x,
                            Operator *k) {
    if (worth_keeping(context, program, x))
        return gram_operator_kept(context, arena, program, x, k);
    TRY(progress_begin(context, "computing the kernel"));
    TRY(create(context, arena, program, x, false, k));
    return progress_end(context);
}

mercer_status gram_operator_computed(mercer_context *context, Arena *arena, const Program *program,
                                     Matrix x, Operator *k, const Basis **basis) {
    TRY(create(context, arena, program, x, false, k));
    *basis = &((const Gram *)k->map.self)->float64;
    return MERCER_OK;
}

mercer_status matrix_operator(mercer_context *context, Arena *arena, Matrix k, Operator *a) {
    static const Leaf LEAF = {.statistic = STATISTIC_STORED, .profile = PROFILE_IDENTITY};
    static const Instruction PUSH = {.operation = OPERATION_LEAF};
    static const Program STORED = {&LEAF, 1, &PUSH, 1, .stack_depth = 1};
    return create(context, arena, &STORED, k, false, a);
}
