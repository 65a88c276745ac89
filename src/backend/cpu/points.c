/* Embeds and packs rows of data for the tile engine. */
#include "backend/cpu/cpu.h"
#include "kernel/coordinates.h"

#include <math.h>
#include <omp.h>
#include <string.h>

/* Packing a coordinate takes as long as this many operations in a tile. */
static const double PACKING_COST = 50;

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

/* The sum of two norms up to which a distance's rounding error is harmless. That error is `growth`
 * roundings of the sum: a few, and six deviations of a random walk over the coordinates. */
static double safe_norms(const Leaf *leaf, Precision precision) {
    double harmless = precision == MERCER_FLOAT32 ? 32 : 128; /* in units of epsilon */
    double growth = 2 + 0.75 * sqrt((double)min_int64(leaf->depth, DEPTH_STEP));
    harmless /= leaf->profile == PROFILE_RATIONAL ? fmax(1, leaf->a) : 1; /* its slope at 0 */
    return harmless / (leaf->statistic == STATISTIC_L1 ? 2 : growth);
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
    /* Norms stay finite. A point this far out is far from all others, or is measured directly. */
    double limit = precision == MERCER_FLOAT32 ? 1e15 : 1e140;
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
    int64_t padded = round_up(points->count, GROUP_BYTES / size);
    TRY(allocate_values(context, arena, padded * leaf->depth, size, &packed->coordinates));
    TRY(allocate_values(context, arena, padded, size, &packed->norms));
    TRY(pack_groups(context, points, index, pack_coordinates));
    if (!leaf_is_distance(leaf))
        return MERCER_OK;

    Matrix norms = {packed->norms, padded, 1, 1, 1, precision};
    for (int64_t i = 0; i < padded; i++)
        if (matrix_get(norms, i, 0) > packed->largest_norm)
            packed->largest_norm = matrix_get(norms, i, 0);
    bool rough = points->program->rough && precision == MERCER_FLOAT32;
    packed->safe_norms = safe_norms(leaf, precision) * (rough ? 16 : 1);
    if (partner ? !partner->embedded : !may_need_repair(leaf, packed, packed->largest_norm))
        return MERCER_OK;
    void *embedded;
    TRY(allocate_values(context, arena, padded * leaf->depth, sizeof(double), &embedded));
    packed->embedded = embedded;
    return pack_groups(context, points, index, pack_embedded);
}

/* At most: each leaf has its own coordinates, and a distance may keep the embedded rows too. */
static double packed_bytes(const Program *program, int64_t rows, Precision precision) {
    int64_t bytes = 0;
    for (const Leaf *leaf = program->leaves; leaf < program->leaves + program->leaf_count; leaf++)
        bytes += leaf->depth * (precision_size(precision) + (leaf_is_distance(leaf) ? 8 : 0));
    return (double)rows * (double)bytes;
}

mercer_status cpu_prepare(mercer_context *context, Arena *arena, const Program *program, Matrix x,
                          Precision precision, const Points *partner, const Points **points) {
    Points *made;
    ALLOCATE(context, arena, made, 1);
    ALLOCATE(context, arena, made->leaves, program->leaf_count);
    made->program = program;
    made->source = x;
    made->count = x.rows;
    if (partner)
        made->variant = partner->variant;
    else
        TRY(cpu_variant(context, needs_float64(program) ? MERCER_FLOAT64 : precision,
                        &made->variant));
    TRY(mercer_context_check_memory(context,
                                    packed_bytes(program, x.rows, made->variant->precision),
                                    "packing the rows for each of the kernel's terms"));
    for (int i = 0; i < program->leaf_count; i++)
        TRY(prepare_leaf(context, arena, made, i, partner ? &partner->leaves[i] : NULL));
    *points = made;
    return MERCER_OK;
}
