#include "gram/symmetry.h"

#include <math.h>

/* Of the largest entry. */
static const double SYMMETRY_TOLERANCE = 1e-5;

enum {
    BLOCK = 64
};

typedef struct Asymmetry {
    double largest_entry, gap;
    int64_t row, column;
} Asymmetry;

static void compare_block(Matrix k, int64_t first_row, int64_t first_column, Asymmetry *worst) {
    Asymmetry found = *worst;
    for (int64_t i = first_row; i < min_int64(first_row + BLOCK, k.rows); i++) {
        for (int64_t j = first_column; j < min_int64(first_column + BLOCK, i + 1); j++) {
            double lower = matrix_get(k, i, j);
            double gap = fabs(lower - matrix_get(k, j, i));
            if (__builtin_expect(fabs(lower) > found.largest_entry, 0))
                found.largest_entry = fabs(lower);
            if (__builtin_expect(gap > found.gap, 0))
                found = (Asymmetry){found.largest_entry, gap, i, j};
        }
    }
    *worst = found;
}

mercer_status check_symmetric(mercer_context *context, Matrix k) {
    if (k.rows != k.columns)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "a precomputed kernel must be a square matrix, but x is %" PRId64 " x %" PRId64,
                    k.rows, k.columns);
    Asymmetry worst = {0};
    for (int64_t i = 0; i < k.rows; i += BLOCK)
        for (int64_t j = 0; j <= i; j += BLOCK)
            compare_block(k, i, j, &worst);
    if (worst.gap <= SYMMETRY_TOLERANCE * worst.largest_entry)
        return MERCER_OK;
    return FAIL(context, MERCER_INVALID_ARGUMENT,
                "the precomputed kernel is not symmetric: entry (%" PRId64 ", %" PRId64
                ") is %.10g, but entry (%" PRId64 ", %" PRId64 ") is %.10g (counting from 0)",
                worst.column, worst.row, matrix_get(k, worst.column, worst.row), worst.row,
                worst.column, matrix_get(k, worst.row, worst.column));
}
