/* The contract sink on one block: reverse-mode differentiation of sum_ij W_ij K_ij through the
 * program, a strip at a time. Each instruction has a strip, which holds its value on the way up and
 * the sum's derivative with respect to that value on the way down. */
#ifndef MERCER_BACKEND_CPU_CONTRACT_H
#define MERCER_BACKEND_CPU_CONTRACT_H

#include "backend/cpu/evaluate.h"

#define STRIP_ROWS ((int64_t)8)

typedef struct Record {
    TileRow value[STRIP_ROWS];
    TileRow statistic[STRIP_ROWS]; /* of a leaf */
    int first;                     /* the instruction at which this one's subexpression starts */
} Record;

/* An instruction's last operand is the one before it. This finds the other. */
INLINE Record *left_operand(Record *records, int k) {
    return &records[records[k - 1].first - 1];
}

static void run_forward(const Tile *tile, Record *records) {
    const Program *program = tile->x->program;
    for (int k = 0; k < program->instruction_count; k++) {
        const Instruction *step = &program->instructions[k];
        Record *record = &records[k];
        bool needed = k + 1 < program->instruction_count;
        if (step->operation == OPERATION_LEAF) {
            record->first = k;
            compute_statistic(tile, step->leaf, record->statistic);
            if (!needed)
                continue;
            memcpy(record->value, record->statistic, sizeof record->value);
            apply_profile(&program->leaves[step->leaf], tile, record->value);
            clear_margin(tile, record->value);
        } else if (needed) {
            Record *left =
                step->operation == OPERATION_SCALE ? record - 1 : left_operand(records, k);
            record->first = left->first;
            memcpy(record->value, left->value, sizeof record->value);
            combine(step, tile, record->value, record[-1].value);
        }
    }
}

/* In a symmetric sum, an entry below the diagonal stands for two, and one above for none. */
static void load_weights(const Tile *tile, Matrix w, TileRow *weights) {
    matrix_copy(w, tile_view(tile, weights));
    clear_margin(tile, weights);
    if (tile->x != tile->y)
        return;
    FOR_TILE (tile, i, v) {
        weights[i][v] *= 2;
    }
    for (int64_t i = 0; i < tile->rows; i++) {
        Real *row = (Real *)weights[i];
        int64_t diagonal = tile->row + i - tile->column;
        for (int64_t j = max_int64(diagonal, 0); j < tile->columns; j++)
            row[j] = j == diagonal ? row[j] / 2 : 0;
    }
}

INLINE void pass_through(Profile profile, const Leaf *leaf, const Tile *tile, Record *record,
                         double constants[LEAF_CONSTANTS]) {
    Vector by_a = vector_all(0);
    Vector by_b = vector_all(0);
    Vector by_log_s = vector_all(0);
    for (int64_t i = 0; i < tile->rows; i++) {
        for (int64_t v = 0; v < tile->vectors; v++) {
            Vector weight = record->value[i][v];
            Slopes slopes =
                profile_slopes(profile, record->statistic[i][v], leaf->a, leaf->b, leaf->c);
            by_a = vector_fma(weight, slopes.a, by_a);
            by_b = vector_fma(weight, slopes.b, by_b);
            record->value[i][v] = weight * slopes.s;
            by_log_s = vector_fma(record->value[i][v], record->statistic[i][v], by_log_s);
        }
    }
    constants[0] += vector_sum(by_a);
    constants[1] += vector_sum(by_b);
    constants[2] += vector_sum(by_log_s) * statistic_degree(leaf->statistic);
}

/* Some coordinates of a tile's points, packed in groups from its first row and first column. */
typedef struct Coordinates {
    const Real *x, *y;
} Coordinates;

/* Adds the slopes of `rows` points of x, and with `mirror` those of the tile's points of y. */
INLINE void add_slopes(Statistic statistic, int64_t rows, bool mirror, const Tile *tile, int index,
                       Coordinates at, const Record *record, int64_t first, Matrix slopes) {
    int64_t depth = slopes.columns;
    const LeafPoints *x = &tile->x->leaves[index];
    const LeafPoints *y = &tile->y->leaves[index];
    int64_t row = tile->row + first;
    for (int64_t k = 0; k < depth; k++) {
        const Real *own = at.x + packed_offset(first, depth) + k * GROUP;
        Real *totals = matrix_address(slopes, 0, k);
        Vector sums[PATCH_ROWS] = {0};
        for (int64_t v = 0; v < tile->vectors; v++) {
            int64_t column = tile->column + v * LANES;
            Vector f = vector_load(at.y + packed_offset(v * LANES, depth) + k * GROUP);
            Vector other = vector_all(0);
            UNROLL for (int64_t i = 0; i < rows; i++) {
                Vector e = vector_all(own[i]);
                Vector s = record->statistic[first + i][v];
                Vector norms = ((const Real *)x->norms)[row + i] +
                               vector_load((const Real *)y->norms + column);
                Vector weight = record->value[first + i][v];
                sums[i] = vector_fma(weight, statistic_slope(statistic, e, f, s, norms), sums[i]);
                other = vector_fma(weight, statistic_slope(statistic, f, e, s, norms), other);
            }
            if (mirror)
                vector_store(totals + column, vector_load(totals + column) + other);
        }
        UNROLL for (int64_t i = 0; i < rows; i++) {
            totals[row + i] += vector_sum(sums[i]);
        }
    }
}

INLINE void add_tile_slopes(Statistic statistic, const Tile *tile, int index, Coordinates at,
                            const Record *record, Matrix slopes) {
    bool mirror = tile->x == tile->y;
    int64_t i = 0;
    for (; i + PATCH_ROWS <= tile->rows; i += PATCH_ROWS)
        add_slopes(statistic, PATCH_ROWS, mirror, tile, index, at, record, i, slopes);
    for (; i < tile->rows; i++)
        add_slopes(statistic, 1, mirror, tile, index, at, record, i, slopes);
}

static void add_leaf_slopes(const Tile *tile, int index, Coordinates at, const Record *record,
                            Matrix slopes) {
    Statistic statistic = tile->x->program->leaves[index].statistic;
    if (statistic == STATISTIC_SQUARED)
        add_tile_slopes(STATISTIC_SQUARED, tile, index, at, record, slopes);
    else if (statistic == STATISTIC_L1)
        add_tile_slopes(STATISTIC_L1, tile, index, at, record, slopes);
    else
        add_tile_slopes(statistic, tile, index, at, record, slopes);
}

/* Packs coordinates `start` to `start + depth` of some sparse points as dense ones are. */
static void unpack(const LeafPoints *points, int64_t first, int64_t count, int64_t start,
                   int64_t depth, Real *packed) {
    const SparsePoints *sparse = points->sparse;
    memset(packed, 0, (size_t)(round_up(count, GROUP) * depth) * sizeof(Real));
    for (int64_t i = 0; i < count; i++) {
        Stretch own = sparse->stretches[first + i];
        for (int64_t k = own.start; k < own.end; k++) {
            int64_t place = key_coordinate(sparse->layout, sparse->keys[k]) - start;
            if (place >= 0 && place < depth)
                packed[packed_offset(i, depth) + place * GROUP] =
                    ((const Real *)points->coordinates)[k];
        }
    }
}

/* Slopes are dense, whatever the points. */
static void add_sparse_slopes(const Tile *tile, int index, const Record *record, Matrix slopes) {
    enum {
        STEP = 32
    };
    Real x[STRIP_ROWS * STEP], y[BLOCK_SIZE * STEP];
    for (int64_t start = 0; start < slopes.columns; start += STEP) {
        int64_t depth = min_int64(STEP, slopes.columns - start);
        unpack(&tile->x->leaves[index], tile->row, tile->rows, start, depth, x);
        unpack(&tile->y->leaves[index], tile->column, tile->columns, start, depth, y);
        add_leaf_slopes(tile, index, (Coordinates){x, y}, record,
                        matrix_columns(slopes, start, depth));
    }
}

static void contract_leaf(const Tile *tile, int index, Record *record, const Contraction *sums) {
    const Leaf *leaf = &tile->x->program->leaves[index];
    switch (leaf->profile) {
#define COMPILE(profile)                                                                           \
    case profile:                                                                                  \
        pass_through(profile, leaf, tile, record,                                                  \
                     sums->constants + LEAF_CONSTANTS * (int64_t)index);                           \
        break;
        EACH_PROFILE(COMPILE)
#undef COMPILE
    }
    if (!sums->slopes[index].data)
        return;
    clear_margin(tile, record->value);
    const LeafPoints *x = &tile->x->leaves[index], *y = &tile->y->leaves[index];
    if (x->sparse) {
        add_sparse_slopes(tile, index, record, sums->slopes[index]);
        return;
    }
    Coordinates at = {(const Real *)x->coordinates + tile->row * leaf->depth,
                      (const Real *)y->coordinates + tile->column * leaf->depth};
    add_leaf_slopes(tile, index, at, record, sums->slopes[index]);
}

static void run_backward(const Tile *tile, Record *records, const Contraction *sums) {
    const Program *program = tile->x->program;
    for (int k = program->instruction_count - 1; k >= 0; k--) {
        const Instruction *step = &program->instructions[k];
        TileRow *restrict weights = records[k].value;
        if (step->operation == OPERATION_LEAF) {
            contract_leaf(tile, step->leaf, &records[k], sums);
            continue;
        }
        TileRow *restrict right = records[k - 1].value;
        if (step->operation == OPERATION_SCALE) {
            Vector sum = vector_all(0);
            FOR_TILE (tile, i, v) {
                sum = vector_fma(weights[i][v], right[i][v], sum);
                right[i][v] = weights[i][v] * step->factor;
            }
            sums->factors[k] += vector_sum(sum);
            continue;
        }
        TileRow *restrict left = left_operand(records, k)->value;
        bool product = step->operation == OPERATION_MULTIPLY;
        FOR_TILE (tile, i, v) {
            Vector left_value = left[i][v];
            left[i][v] = product ? weights[i][v] * right[i][v] : weights[i][v];
            right[i][v] = product ? weights[i][v] * left_value : weights[i][v];
        }
    }
}

#endif
