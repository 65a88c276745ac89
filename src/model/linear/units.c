/* Polynomials in standardised columns z = (x - mean) / deviation, rewritten in x. */
#include "model/linear/basis.h"
#include "solve/least_squares/small.h"

/* Monomials are numbered as in gram/features/monomials.h, with 0 for the constant. */
typedef struct Ladder {
    int64_t width;
    int64_t inner;   /* how many are below the highest degree */
    int64_t *raised; /* inner x width: the number of each of those times each variable */
} Ladder;

/* Each monomial is its earliest variable times a parent, and products commute. */
static mercer_status build_ladder(mercer_context *context, Arena *arena, const LinearBasis *basis,
                                  Ladder *ladder) {
    int64_t width = basis->means.columns, count = 1 + basis->map.dimension, *earliest, *parents;
    *ladder = (Ladder){width, count * basis->degree / (width + basis->degree), NULL};
    ALLOCATE(context, arena, ladder->raised, ladder->inner * width);
    ALLOCATE(context, arena, earliest, count);
    ALLOCATE(context, arena, parents, count);
    int64_t *raised = ladder->raised;
    earliest[0] = width;
    for (int64_t start = 0, next = 1; next < count;) {
        int64_t end = next;
        for (int64_t j = 0; j < width; j++) {
            for (int64_t k = start; k < end; k++) {
                if (j > earliest[k])
                    continue;
                earliest[next] = j;
                parents[next] = k;
                raised[k * width + j] = next++;
            }
        }
        for (int64_t k = start; k < end; k++)
            for (int64_t j = earliest[k] + 1; j < width; j++)
                raised[k * width + j] =
                    raised[raised[parents[k] * width + j] * width + earliest[k]];
        start = end;
    }
    return MERCER_OK;
}

/* The rows of m in `chain` hold the coefficients of 1, z, z^2 and so on. Horner's scheme. */
static void substitute(Matrix m, const int64_t *chain, int64_t length, double mean,
                       double deviation) {
    for (int64_t first = 1; first < length; first++)
        for (int64_t k = first; k < length; k++)
            for (int64_t j = 0; j < m.columns; j++)
                *entry(m, chain[k], j) /= deviation;
    for (int64_t first = 0; first < length - 1; first++)
        for (int64_t k = length - 2; k >= first; k--)
            for (int64_t j = 0; j < m.columns; j++)
                *entry(m, chain[k], j) -= mean * *entry(m, chain[k + 1], j);
}

static mercer_status unstandardise(mercer_context *context, Arena *arena, const LinearBasis *basis,
                                   Matrix m) {
    Ladder ladder;
    int64_t *chain, *visits;
    TRY(build_ladder(context, arena, basis, &ladder));
    ALLOCATE(context, arena, chain, basis->degree + 1);
    ALLOCATE(context, arena, visits, ladder.inner);
    for (int64_t j = 0; j < ladder.width; j++) {
        for (int64_t start = 0; start < ladder.inner; start++) {
            if (visits[start] > j) /* it has this variable, so it was in an earlier chain */
                continue;
            int64_t length = 1;
            for (chain[0] = start; chain[length - 1] < ladder.inner; length++) {
                visits[chain[length - 1]]++;
                chain[length] = ladder.raised[chain[length - 1] * ladder.width + j];
            }
            substitute(m, chain, length, *entry(basis->means, 0, j),
                       *entry(basis->deviations, 0, j));
        }
    }
    return MERCER_OK;
}

mercer_status linear_basis_to_own_units(mercer_context *context, const LinearBasis *basis,
                                        const double *centre, Matrix m) {
    if (centre)
        TRY(add_product(context, -1, mercer_matrix_float64(centre, 1, m.rows - 1), later_rows(m),
                        matrix_rows(m, 0, 1)));
    if (basis->degree == 0 || !basis->means.data)
        return MERCER_OK;
    Arena arena = {0};
    return arena_finish(&arena, unstandardise(context, &arena, basis, m));
}
