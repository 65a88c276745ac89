#include "kernel/coordinates.h"

#include "base/sparse.h"

#include <math.h>
#include <string.h>

void normalise_point(double *point, int64_t depth) {
    double largest = 0;
    for (int64_t k = 0; k < depth; k++)
        largest = fabs(point[k]) > largest ? fabs(point[k]) : largest;
    if (largest == 0)
        return;
    double squares = 0;
    for (int64_t k = 0; k < depth; k++) {
        point[k] /= largest;
        squares += point[k] * point[k];
    }
    double factor = 1 / sqrt(squares);
    for (int64_t k = 0; k < depth; k++)
        point[k] *= factor;
}

/* The remainder is exact, so the phase keeps its digits any number of periods from the origin. */
static void wrap_on_circle(double *point, const double *periods, int64_t count) {
    for (int64_t j = count - 1; j >= 0; j--) {
        double angle = 2 * M_PI * (remainder(point[j], periods[j]) / periods[j]);
        point[2 * j] = cos(angle);
        point[2 * j + 1] = sin(angle);
    }
}

void leaf_embed(const Leaf *leaf, Matrix x, int64_t row, double *embedded) {
    if (matrix_is_sparse(x) && !leaf->columns) {
        memset(embedded, 0, (size_t)leaf->column_count * sizeof(double));
        FOR_NONZEROS (x, row, entry)
            embedded[entry.column] = entry.value;
    } else {
        for (int64_t j = 0; j < leaf->column_count; j++)
            embedded[j] = matrix_get(x, row, leaf_column(leaf, j));
    }
    if (leaf->embedding == EMBED_UNIT)
        normalise_point(embedded, leaf->depth);
    if (leaf->embedding == EMBED_CIRCLE)
        wrap_on_circle(embedded, leaf->periods, leaf->column_count);
}

void leaf_transform(const Leaf *leaf, const double *embedded, double *coordinates) {
    int64_t depth = leaf->depth;
    if (leaf->scales) {
        for (int64_t k = 0; k < depth; k++)
            coordinates[k] = embedded[k] * leaf_scale(leaf, k);
    } else if (leaf->mixing) {
        for (int64_t k = 0; k < depth; k++) {
            double sum = 0;
#pragma omp simd reduction(+ : sum)
            for (int64_t m = 0; m < depth; m++)
                sum += leaf->mixing[k * depth + m] * embedded[m];
            coordinates[k] = sum;
        }
    } else {
        memcpy(coordinates, embedded, (size_t)depth * sizeof(double));
    }
}

/* The median of a few evenly spaced rows. Only speed depends on how central it is. */
mercer_status leaf_find_centre(mercer_context *context, const Leaf *leaf, Matrix x,
                               double *centre) {
    int64_t depth = leaf->depth;
    int64_t count = min_int64(x.rows, 15);
    Arena arena = {0};
    double *sorted = arena_allocate(context, &arena, (count + 1) * depth, sizeof(double));
    if (!sorted)
        return MERCER_OUT_OF_MEMORY;
    for (int64_t i = 0; i < count; i++) {
        leaf_embed(leaf, x, (2 * i + 1) * x.rows / (2 * count), sorted + i * depth);
        /* Insertion sort, on all coordinates at once. */
        for (double *upper = sorted + i * depth; upper > sorted; upper -= depth) {
            for (int64_t k = 0; k < depth; k++) {
                double a = upper[k - depth];
                double b = upper[k];
                upper[k - depth] = a < b ? a : b;
                upper[k] = b < a ? a : b;
            }
        }
    }
    memcpy(centre, sorted + count / 2 * depth, (size_t)depth * sizeof(double));
    arena_release(&arena);
    return MERCER_OK;
}

static bool reads_column(const Leaf *leaf, int64_t column) {
    for (int64_t j = 0; leaf->columns && j < leaf->column_count; j++)
        if (leaf->columns[j] == column)
            return true;
    return !leaf->columns;
}

mercer_status program_check_domain(mercer_context *context, const Program *program,
                                   const char *name, Matrix x) {
    for (const Leaf *leaf = program->leaves; leaf < program->leaves + program->leaf_count; leaf++) {
        for (int64_t i = 0; leaf->statistic == STATISTIC_CHI2 && i < x.rows; i++)
            FOR_NONZEROS (x, i, entry)
                if (entry.value < 0 && reads_column(leaf, entry.column))
                    return FAIL(context, MERCER_INVALID_ARGUMENT,
                                "chi2 is not defined for negative values, but %s has %g at row "
                                "%" PRId64 ", column %" PRId64 " (counting from 0)",
                                name, entry.value, i, entry.column);
    }
    return MERCER_OK;
}

double leaf_cost(const Leaf *leaf, double depth) {
    static const double PER_COORDINATE[STATISTIC_CALLBACK + 1] = {
        [STATISTIC_DOT] = 2, [STATISTIC_SQUARED] = 2, [STATISTIC_TANIMOTO] = 2,
        [STATISTIC_L1] = 4,  [STATISTIC_CHI2] = 24,   [STATISTIC_CALLBACK] = 1000};
    static const double PER_PROFILE[PROFILE_RATIONAL + 1] = {
        [PROFILE_WHOLE_POWER] = 8, [PROFILE_POWER] = 100,   [PROFILE_TANH] = 56,
        [PROFILE_COSINE] = 28,     [PROFILE_HALVING] = 28,  [PROFILE_DECAY] = 28,
        [PROFILE_MATERN12] = 64,   [PROFILE_MATERN32] = 64, [PROFILE_MATERN52] = 64,
        [PROFILE_RATIONAL] = 80};
    return (leaf->statistic == STATISTIC_STORED ? 32 : 8) +
           PER_COORDINATE[leaf->statistic] * depth + PER_PROFILE[leaf->profile];
}

double program_cost(const Program *program, Matrix x) {
    double most = INFINITY;
    if (matrix_is_sparse(x) && x.rows > 0)
        most = sparse_depth((double)matrix_stored_count(x) / (double)x.rows);
    double cost = 0;
    for (const Leaf *leaf = program->leaves; leaf < program->leaves + program->leaf_count; leaf++)
        cost += leaf_cost(leaf, leaf->mixing || leaf->periods ? (double)leaf->depth
                                                              : fmin((double)leaf->depth, most));
    return cost;
}
