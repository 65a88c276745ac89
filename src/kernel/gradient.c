#include "kernel/gradient.h"

#include "kernel/coordinates.h"

#include <math.h>
#include <string.h>

mercer_status program_gradient_create(mercer_context *context, Arena *arena, const Program *program,
                                      ProgramGradient *gradient) {
    ALLOCATE(context, arena, gradient->leaves, program->leaf_count);
    ALLOCATE(context, arena, gradient->factors, program->instruction_count);
    for (int i = 0; i < program->leaf_count; i++) {
        const Leaf *leaf = &program->leaves[i];
        if (leaf->scales)
            ALLOCATE(context, arena, gradient->leaves[i].log_scales, leaf->scale_count);
        if (leaf->periods)
            ALLOCATE(context, arena, gradient->leaves[i].log_periods, leaf->column_count);
        if (leaf->mixing)
            ALLOCATE(context, arena, gradient->leaves[i].mixing, leaf->depth * leaf->depth);
    }
    return MERCER_OK;
}

/* From the slopes of a point's coordinates to those of its embedding: the transform's transpose. */
static void pull_back(const Leaf *leaf, const double *slopes, double *pulled) {
    if (!leaf->mixing) {
        leaf_transform(leaf, slopes, pulled);
        return;
    }
    memset(pulled, 0, (size_t)leaf->depth * sizeof(double));
    for (int64_t k = 0; k < leaf->depth; k++)
        for (int64_t m = 0; m < leaf->depth; m++)
            pulled[m] += slopes[k] * leaf->mixing[k * leaf->depth + m];
}

/* The slope with respect to column j of a point that is embedded on the circle. */
static double circle_slope(const Leaf *leaf, const double *embedded, const double *pulled,
                           int64_t j) {
    return (pulled[2 * j + 1] * embedded[2 * j] - pulled[2 * j] * embedded[2 * j + 1]) * 2 * M_PI /
           leaf->periods[j];
}

/* A distance does not change when all points move together, so their slopes sum to 0 and any origin
 * will do. One amid the points keeps the sums from cancelling. */
mercer_status leaf_add_parameter_gradient(mercer_context *context, const Leaf *leaf, Matrix x,
                                          Matrix slopes, LeafGradient *gradient) {
    int64_t depth = leaf->depth;
    Arena arena = {0};
    double *centre;
    ALLOCATE(context, &arena, centre, 3 * depth);
    double *embedded = centre + depth;
    double *pulled = embedded + depth;
    if (leaf_is_distance(leaf) && leaf_find_centre(context, leaf, x, centre) != MERCER_OK)
        return arena_finish(&arena, MERCER_OUT_OF_MEMORY);
    for (int64_t i = 0; i < x.rows; i++) {
        const double *own = matrix_address(slopes, i, 0);
        leaf_embed(leaf, x, i, embedded);
        pull_back(leaf, own, pulled);
        for (int64_t k = 0; leaf->scale_count > 1 && k < depth; k++)
            gradient->log_scales[k] += pulled[k] * (embedded[k] - centre[k]);
        for (int64_t k = 0; leaf->mixing && k < depth; k++)
            for (int64_t m = 0; m < depth; m++)
                gradient->mixing[k * depth + m] += own[k] * (embedded[m] - centre[m]);
        for (int64_t j = 0; leaf->periods && j < leaf->column_count; j++)
            gradient->log_periods[j] -= circle_slope(leaf, embedded, pulled, j) *
                                        (matrix_get(x, i, leaf_column(leaf, j)) -
                                         matrix_get(x, x.rows / 2, leaf_column(leaf, j)));
    }
    return arena_finish(&arena, MERCER_OK);
}

/* Through u = x / |x|, whose Jacobian is (I - u u') / |x|. */
static void pull_back_from_unit(const Leaf *leaf, Matrix x, int64_t row, const double *unit,
                                double *pulled) {
    double along = 0;
    double length = 0;
    for (int64_t j = 0; j < leaf->depth; j++) {
        along += unit[j] * pulled[j];
        length += unit[j] * matrix_get(x, row, leaf_column(leaf, j));
    }
    for (int64_t j = 0; j < leaf->depth; j++)
        pulled[j] = length > 0 ? (pulled[j] - along * unit[j]) / length : 0;
}

mercer_status leaf_add_input_gradient(mercer_context *context, const Leaf *leaf, Matrix x,
                                      Matrix slopes, Matrix gradient) {
    Arena arena = {0};
    double *embedded;
    ALLOCATE(context, &arena, embedded, 2 * leaf->depth);
    double *pulled = embedded + leaf->depth;
    for (int64_t i = 0; i < x.rows; i++) {
        leaf_embed(leaf, x, i, embedded);
        pull_back(leaf, matrix_address(slopes, i, 0), pulled);
        if (leaf->embedding == EMBED_UNIT)
            pull_back_from_unit(leaf, x, i, embedded, pulled);
        for (int64_t j = 0; j < leaf->column_count; j++) {
            double slope = leaf->periods ? circle_slope(leaf, embedded, pulled, j) : pulled[j];
            int64_t column = leaf_column(leaf, j);
            matrix_set(gradient, i, column, matrix_get(gradient, i, column) + slope);
        }
    }
    return arena_finish(&arena, MERCER_OK);
}
