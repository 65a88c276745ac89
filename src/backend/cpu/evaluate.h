/* Runs a kernel's program over one tile. Each step is a tight loop over values in cache, so any
 * composition of kernels is as well vectorised as a single one. */
#ifndef MERCER_BACKEND_CPU_EVALUATE_H
#define MERCER_BACKEND_CPU_EVALUATE_H

#include "backend/cpu/distances.h"
#include "backend/cpu/overlaps.h"
#include "backend/cpu/statistics.h"

#define FOR_TILE(tile, i, v)                                                                       \
    for (int64_t i = 0; (i) < (tile)->rows; (i)++)                                                 \
    _Pragma("GCC unroll 4") for (int64_t v = 0; (v) < (tile)->vectors; (v)++)

INLINE Matrix tile_view(const Tile *tile, TileRow *values) {
    return (Matrix){values,     tile->rows, tile->columns,
                    BLOCK_SIZE, 1,          BY_PRECISION(MERCER_FLOAT64, MERCER_FLOAT32)};
}

/* Zeroes the lanes past the tile's last column. */
INLINE void clear_margin(const Tile *tile, TileRow *values) {
    for (int64_t j = tile->columns; j < tile->vectors * LANES; j++)
        for (int64_t i = 0; i < tile->rows; i++)
            ((Real *)values[i])[j] = 0;
}

/* Selected rows come from a symmetric matrix. They are usually many and in order, against a few
 * scattered columns, so they are read along those columns' rows. */
static void gather_stored(const Tile *tile, Matrix view) {
    Matrix stored = tile->x->source;
    if (tile->x->source_rows && !matrix_is_sparse(stored))
        stored = matrix_transposed(stored);
    for (int64_t j = 0; j < tile->columns; j++) {
        int64_t column = source_row(tile->y, tile->column + j);
        for (int64_t i = 0; i < tile->rows; i++)
            matrix_set(view, i, j, matrix_get(stored, source_row(tile->x, tile->row + i), column));
    }
}

/* A symmetric matrix is read from its lower triangle, in case rounding has left the two unequal. */
static void load_stored(const Tile *tile, TileRow *values) {
    Matrix stored = tile->x->source;
    Matrix view = tile_view(tile, values);
    if (tile->x->source_rows || tile->y->source_rows) {
        gather_stored(tile, view);
        return;
    }
    matrix_copy(matrix_block(stored, tile->row, tile->column, tile->rows, tile->columns), view);
    for (int64_t i = 0; tile->x == tile->y && i < tile->rows; i++)
        for (int64_t j = max_int64(0, tile->row + i + 1 - tile->column); j < tile->columns; j++)
            matrix_set(view, i, j, matrix_get(stored, tile->column + j, tile->row + i));
}

static bool call_back(const Tile *tile, int index, TileRow *values) {
    const Leaf *leaf = &tile->x->program->leaves[index];
    Matrix x = mercer_matrix_float64(tile->x->leaves[index].embedded + tile->row * leaf->depth,
                                     tile->rows, leaf->depth);
    Matrix y = mercer_matrix_float64(tile->y->leaves[index].embedded + tile->column * leaf->depth,
                                     tile->columns, leaf->depth);
    Matrix out = tile_view(tile, values);
    return leaf->callback(leaf->user, &x, &y, &out);
}

INLINE void compute_distances(Statistic statistic, const Tile *tile, int index,
                              TileRow *restrict values) {
    if (all_direct(tile, index)) {
        take_distances_directly(tile, index, values);
    } else {
        sum_tile(statistic, tile, index, values);
        repair_distances(tile, index, values);
    }
}

/* Each case compiles to a loop of its own. Returns false if a callback asked to stop. */
static bool compute_statistic(const Tile *tile, int index, TileRow *restrict values) {
    if (tile->x->leaves[index].sparse) {
        compute_overlaps(tile, index, values);
        return true;
    }
    switch (tile->x->program->leaves[index].statistic) {
    case STATISTIC_DOT:
        sum_tile(STATISTIC_DOT, tile, index, values);
        break;
    case STATISTIC_SQUARED:
        compute_distances(STATISTIC_SQUARED, tile, index, values);
        break;
    case STATISTIC_L1:
        compute_distances(STATISTIC_L1, tile, index, values);
        break;
    case STATISTIC_CHI2:
        sum_tile(STATISTIC_CHI2, tile, index, values);
        break;
    case STATISTIC_TANIMOTO:
        sum_tile(STATISTIC_TANIMOTO, tile, index, values);
        break;
    case STATISTIC_ONE:
        FOR_TILE (tile, i, v) {
            values[i][v] = vector_all(1);
        }
        break;
    case STATISTIC_STORED:
        clear_margin(tile, values);
        load_stored(tile, values);
        break;
    case STATISTIC_CALLBACK:
        clear_margin(tile, values);
        return call_back(tile, index, values);
    }
    return true;
}

INLINE void map_tile(Profile profile, const Leaf *leaf, const Tile *tile,
                     TileRow *restrict values) {
    Real a = (Real)leaf->a;
    Real b = (Real)leaf->b;
    FOR_TILE (tile, i, v) {
        values[i][v] = profile_value(profile, values[i][v], a, b, leaf->c);
    }
}

static void apply_profile(const Leaf *leaf, const Tile *tile, TileRow *restrict values) {
    switch (leaf->profile) {
#define COMPILE(profile)                                                                           \
    case profile:                                                                                  \
        map_tile(profile, leaf, tile, values);                                                     \
        break;
        EACH_PROFILE(COMPILE)
#undef COMPILE
    }
}

static void combine(const Instruction *step, const Tile *tile, TileRow *restrict values,
                    TileRow *restrict operand) {
    Real factor = (Real)step->factor;
    Operation operation = step->operation;
    FOR_TILE (tile, i, v) {
        values[i][v] = operation == OPERATION_ADD        ? values[i][v] + operand[i][v]
                       : operation == OPERATION_MULTIPLY ? values[i][v] * operand[i][v]
                                                         : values[i][v] * factor;
    }
}

/* `stack` has `height` rows for each of the program's levels. The result is in the first. */
static bool evaluate_tile(const Tile *tile, TileRow *stack, int64_t height) {
    const Program *program = tile->x->program;
    TileRow *next = stack;
    for (int k = 0; k < program->instruction_count; k++) {
        const Instruction *step = &program->instructions[k];
        if (step->operation == OPERATION_LEAF) {
            if (!compute_statistic(tile, step->leaf, next))
                return false;
            apply_profile(&program->leaves[step->leaf], tile, next);
            next += height;
        } else {
            if (step->operation != OPERATION_SCALE)
                next -= height;
            combine(step, tile, next - height, next);
        }
    }
    clear_margin(tile, stack);
    return true;
}

#endif
