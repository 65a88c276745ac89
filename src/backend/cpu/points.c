/* Embeds and packs rows of data for the tile engine. */
#include "backend/cpu/sparse.h"
#include "kernel/coordinates.h"

#include <math.h>
#include <omp.h>
#include <string.h>

/* float32 cannot promise five digits where a profile magnifies the rounding of a dot product,
 * where a ratio of squares can underflow, or where a heavy tail has not died out at the largest
 * distance that float32 holds. */
static bool needs_float64(const Program *program) {
    for (const Leaf *leaf = program->leaves; leaf < program->leaves + program->leaf_count; leaf++)
        if (leaf->statistic == STATISTIC_CALLBACK || leaf->statistic == STATISTIC_TANIMOTO ||
            leaf->profile == PROFILE_TANH ||
            (leaf->profile == PROFILE_RATIONAL && leaf->a < 0.25) ||
            leaf->profile == PROFILE_POWER || (leaf->profile == PROFILE_WHOLE_POWER && leaf->c > 4))
            return true;
    return false;
}

/* Sets the sum of two norms up to which a distance's rounding error is harmless. That error is
 * `growth` roundings of the sum: a few, and six deviations of a random walk over a sum's terms. */
static void bound_norms(const Points *points, int index, int64_t terms) {
    const Leaf *leaf = &points->program->leaves[index];
    LeafPoints *packed = &points->leaves[index];
    Precision precision = points->variant->precision;
    Matrix norms = {packed->norms, points->count, 1, 1, 1, precision};
    for (int64_t i = 0; i < points->count; i++)
        if (matrix_get(norms, i, 0) > packed->largest_norm)
            packed->largest_norm = matrix_get(norms, i, 0);
    /* In units of epsilon. Chi-squared's coordinates have no scale, so no error is harmless. */
    double harmless = precision == MERCER_FLOAT64 ? 128 : points->program->rough ? 512 : 32;
    harmless /= leaf->profile == PROFILE_RATIONAL ? fmax(1, leaf->a) : 1; /* its slope at 0 */
    bool expanded = leaf->statistic != STATISTIC_L1 || packed->sparse;
    double growth = 2 + (expanded ? 0.75 * sqrt((double)terms) : 0);
    packed->safe_norms = leaf_is_distance(leaf) ? harmless / growth : 0;
}

/* The group that starts at point `first`, as a matrix with a row for each point. */
static Matrix group_view(void *packed, Precision precision, int64_t group, int64_t depth,
                         int64_t first) {
    return (Matrix){(char *)packed + first * depth * precision_size(precision),
                    group,
                    depth,
                    1,
                    group,
                    precision};
}

/* `rows` has room for a group of points and one more. */
static void pack_coordinates(const Points *points, int index, int64_t first, Matrix rows) {
    const Leaf *leaf = &points->program->leaves[index];
    LeafPoints *packed = &points->leaves[index];
    Precision precision = points->variant->precision;
    double limit = farthest_coordinate(precision);
    double *embedded = matrix_address(rows, rows.rows, 0);
    for (int64_t i = 0; i < min_int64(rows.rows, points->count - first); i++) {
        double *point = matrix_address(rows, i, 0);
        leaf_embed(leaf, points->source, first + i, embedded);
        for (int64_t k = 0; packed->centre && k < leaf->depth; k++)
            embedded[k] -= packed->centre[k];
        leaf_transform(leaf, embedded, point);
        for (int64_t k = 0; packed->centre && k < leaf->depth; k++)
            point[k] = fabs(point[k]) < limit ? point[k] : copysign(limit, point[k]);
    }
    matrix_copy(rows, group_view(packed->coordinates, precision, rows.rows, leaf->depth, first));
    points->variant->measure(leaf, packed, first);
}

static void pack_embedded(const Points *points, int index, int64_t first, Matrix rows) {
    const Leaf *leaf = &points->program->leaves[index];
    for (int64_t i = 0; i < min_int64(rows.rows, points->count - first); i++)
        leaf_embed(leaf, points->source, first + i, matrix_address(rows, i, 0));
    matrix_copy(rows, group_view(points->leaves[index].embedded, MERCER_FLOAT64, rows.rows,
                                 leaf->depth, first));
}

static mercer_status pack_groups(mercer_context *context, const Points *points, int index,
                                 void (*pack)(const Points *, int, int64_t, Matrix)) {
    const Leaf *leaf = &points->program->leaves[index];
    int64_t count = points->count;
    int64_t depth = leaf->depth;
    int64_t group = GROUP_BYTES / precision_size(points->variant->precision);
    double cost = PACKING_COST + (leaf->mixing ? 10 * (double)depth : 0);
    int threads = (int)min_int64(context_threads(context, cost * (double)(count * depth)),
                                 divide_up(count, group));
    Arena arena = {0};
    Matrix scratch;
    TRY(matrix_allocate(context, &arena, MERCER_FLOAT64, threads * (group + 1), depth, &scratch));
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int64_t first = 0; first < count; first += group) {
        Matrix rows = matrix_rows(scratch, omp_get_thread_num() * (group + 1), group);
        if (first + group > count)
            memset(rows.data, 0, (size_t)(group * depth) * sizeof(double));
        pack(points, index, first, rows);
    }
    arena_release(&arena);
    return MERCER_OK;
}

static mercer_status allocate_values(mercer_context *context, Arena *arena, int64_t count,
                                     int64_t size, void **values) {
    *values = arena_allocate_bulk(context, arena, count, (size_t)size);
    return *values ? MERCER_OK : MERCER_OUT_OF_MEMORY;
}

static mercer_status prepare_callback(mercer_context *context, Arena *arena, const Leaf *leaf,
                                      Matrix x, LeafPoints *packed) {
    Matrix rows;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, leaf->depth, &rows));
    for (int64_t i = 0; i < x.rows; i++)
        leaf_embed(leaf, x, i, matrix_address(rows, i, 0));
    packed->embedded = rows.data;
    return MERCER_OK;
}

static mercer_status prepare_leaf(mercer_context *context, Arena *arena, const Points *points,
                                  int index, const LeafPoints *partner) {
    const Leaf *leaf = &points->program->leaves[index];
    LeafPoints *packed = &points->leaves[index];
    if (leaf->statistic == STATISTIC_ONE || leaf->statistic == STATISTIC_STORED)
        return MERCER_OK;
    if (leaf->statistic == STATISTIC_CALLBACK)
        return prepare_callback(context, arena, leaf, points->source, packed);
    if (packed->sparse) {
        TRY(sparse_pack(context, arena, points, index));
        bound_norms(points, index, packed->sparse->longest);
        return MERCER_OK;
    }

    if (partner) {
        packed->centre = partner->centre;
    } else if (leaf_is_distance(leaf)) {
        double *centre;
        ALLOCATE(context, arena, centre, leaf->depth);
        TRY(leaf_find_centre(context, leaf, points->source, centre));
        packed->centre = centre;
    }
    Precision precision = points->variant->precision;
    int64_t size = precision_size(precision);
    int64_t padded = padded_count(points);
    TRY(allocate_values(context, arena, padded * leaf->depth, size, &packed->coordinates));
    TRY(allocate_values(context, arena, padded, size, &packed->norms));
    TRY(pack_groups(context, points, index, pack_coordinates));
    if (!leaf_is_distance(leaf))
        return MERCER_OK;

    bound_norms(points, index, min_int64(leaf->depth, DEPTH_STEP));
    if (partner ? !partner->embedded : !may_need_repair(leaf, packed, packed->largest_norm))
        return MERCER_OK;
    void *embedded;
    TRY(allocate_values(context, arena, padded * leaf->depth, sizeof(double), &embedded));
    packed->embedded = embedded;
    return pack_groups(context, points, index, pack_embedded);
}

/* At most: each leaf has its own coordinates, and a distance may keep the embedded rows too. */
static double dense_bytes(const Points *points) {
    int64_t size = precision_size(points->variant->precision), bytes = 0;
    for (int i = 0; i < points->program->leaf_count; i++) {
        const Leaf *leaf = &points->program->leaves[i];
        bytes +=
            points->leaves[i].sparse ? 0 : leaf->depth * (size + (leaf_is_distance(leaf) ? 8 : 0));
    }
    return (double)points->count * (double)bytes;
}

/* Embeds the leaves that are sparse, and raises the precision if their sums need it. */
static mercer_status embed_sparse_leaves(mercer_context *context, Arena *arena, Points *points,
                                         const Points *partner, Precision *precision) {
    const Program *program = points->program;
    for (int i = 0; i < program->leaf_count; i++) {
        const Leaf *leaf = &program->leaves[i];
        const SparseLayout *layout = NULL;
        if (!partner)
            TRY(sparse_choose_layout(context, arena, program, leaf, points->source, *precision,
                                     &layout));
        else if (partner->leaves[i].sparse)
            layout = partner->leaves[i].sparse->layout;
        points->cost +=
            leaf_cost(leaf, layout ? sparse_depth(layout->nonzeros) : (double)leaf->depth);
        if (!layout)
            continue;
        TRY(sparse_embed(context, arena, leaf, points->source, layout, &points->leaves[i]));
        if (points->leaves[i].sparse->longest > longest_sum(program, *precision))
            *precision = MERCER_FLOAT64;
    }
    return MERCER_OK;
}

mercer_status cpu_prepare(mercer_context *context, Arena *arena, const Program *program, Matrix x,
                          Precision precision, const Points *partner, const Points **points) {
    Points *made;
    ALLOCATE(context, arena, made, 1);
    ALLOCATE(context, arena, made->leaves, program->leaf_count);
    made->program = program;
    made->source = x;
    made->count = x.rows;
    precision = needs_float64(program) ? MERCER_FLOAT64 : precision;
    TRY(embed_sparse_leaves(context, arena, made, partner, &precision));
    if (partner)
        made->variant = partner->variant;
    else
        TRY(cpu_variant(context, precision, &made->variant));
    TRY(mercer_context_check_memory(context, dense_bytes(made),
                                    "packing the rows for each of the kernel's terms"));
    for (int i = 0; i < program->leaf_count; i++)
        TRY(prepare_leaf(context, arena, made, i, partner ? &partner->leaves[i] : NULL));
    *points = made;
    return MERCER_OK;
}
