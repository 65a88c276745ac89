/* The sinks on one block. The build compiles this file once for each precision and instruction set,
 * and names the result through the macro VARIANT. */
#include "backend/cpu/evaluate.h"
#include "backend/cpu/moments.h"
#include "backend/cpu/smo.h"

/* A thread's scratch memory. */
typedef struct Workspace {
    TileRow v_at_columns[MAX_FUSED_COLUMNS], v_at_rows[MAX_FUSED_COLUMNS];
    TileRow column_sums[MAX_FUSED_COLUMNS];
    TileRow stack[];
} Workspace;

/* A strip stays in the first cache. With many coordinates it matters more that the points of y,
 * once fetched, serve many rows; with a callback, that calls are few. */
static int64_t tile_height(const Program *program) {
    if (program_uses(program, STATISTIC_CALLBACK))
        return BLOCK_SIZE;
    return program_depth(program) <= 48 ? 8 : 96;
}

static size_t scratch_bytes(const Program *program) {
    return sizeof(Workspace) +
           (size_t)(program->stack_depth * tile_height(program)) * sizeof(TileRow);
}

static Tile tile_at(const Block *block, int64_t i, int64_t j, int64_t height) {
    int64_t rows = min_int64(height, block->rows - i);
    int64_t columns = block->lower ? i + rows : min_int64(BLOCK_SIZE, block->columns - j);
    return (Tile){block->x,
                  block->y,
                  block->row + i,
                  block->column + j,
                  rows,
                  columns,
                  divide_up(columns, LANES),
                  block->panels};
}

/* Returns whether all values are finite. */
static bool store_tile(const Tile *tile, TileRow *restrict values, Matrix out) {
    Matrix view = tile_view(tile, values);
    if (out.precision != view.precision || out.column_stride != 1) {
        int64_t row, column;
        matrix_copy(view, out);
        return !matrix_find_nonfinite(out, &row, &column);
    }
    int64_t whole = tile->columns / LANES;
    Vector poison = vector_all(0); /* x * 0 is NaN exactly when x is not finite */
    for (int64_t i = 0; i < tile->rows; i++) {
        Real *row = (Real *)out.data + i * out.row_stride;
        for (int64_t v = 0; v < whole; v++) {
            vector_store(row + v * LANES, values[i][v]);
            __builtin_prefetch(row + v * LANES + BLOCK_SIZE, 1); /* for the next tile */
            poison = (Vector)((VectorBits)poison | (VectorBits)(values[i][v] * 0));
        }
        for (int64_t j = whole * LANES; j < tile->columns; j++) {
            row[j] = ((const Real *)values[i])[j];
            poison += row[j] * 0;
        }
    }
    return vector_sum(poison) == 0;
}

static mercer_status store_block(const Block *block, Matrix out) {
    Workspace *workspace = block->scratch;
    load_panels(block);
    int64_t height = tile_height(block->x->program);
    for (int64_t i = 0; i < block->rows; i += height) {
        for (int64_t j = 0; j < block->columns; j += BLOCK_SIZE) {
            Tile tile = tile_at(block, i, j, height);
            if (!evaluate_tile(&tile, workspace->stack, height))
                return MERCER_CANCELLED;
            if (!store_tile(&tile, workspace->stack,
                            matrix_block(out, i, j, tile.rows, tile.columns)))
                return MERCER_NUMERICAL_ERROR;
        }
    }
    return MERCER_OK;
}

/* Copies `count` rows of v, one column to each of `packed`, padded with zeros. */
static void pack_vectors(Matrix v, int64_t first, int64_t count, TileRow *packed) {
    Tile shape = {.rows = v.columns, .columns = count, .vectors = divide_up(count, LANES)};
    matrix_copy(matrix_transposed(matrix_rows(v, first, count)), tile_view(&shape, packed));
    clear_margin(&shape, packed);
}

/* For `rows` rows of values K: row_sums += K v, and with `mirror` column_sums += K' weights. */
INLINE void multiply_rows(int64_t rows, bool mirror, int64_t vectors, TileRow *restrict values,
                          const Vector *v, double *row_sums, const Real *weights,
                          Vector *restrict column_sums) {
    Vector sums[PATCH_ROWS] = {0};
    for (int64_t j = 0; j < vectors; j++) {
        UNROLL for (int64_t i = 0; i < rows; i++) {
            sums[i] = vector_fma(values[i][j], v[j], sums[i]);
            if (mirror)
                column_sums[j] = vector_fma(values[i][j], vector_all(weights[i]), column_sums[j]);
        }
    }
    UNROLL for (int64_t i = 0; i < rows; i++) {
        row_sums[i] += vector_sum(sums[i]);
    }
}

static void multiply_tile(const Tile *tile, Workspace *workspace, int64_t first, bool mirror,
                          Matrix sums) {
    for (int64_t i = 0, rows; i < tile->rows; i += rows) {
        rows = tile->rows - i >= PATCH_ROWS ? PATCH_ROWS : 1;
        TileRow *values = workspace->stack + i;
        for (int64_t t = 0; t < sums.columns; t++) {
            const Vector *v = workspace->v_at_columns[t];
            const Real *weights = (const Real *)workspace->v_at_rows[t] + first + i;
            double *row_sums = matrix_address(sums, tile->row + i, t);
            Vector *column_sums = workspace->column_sums[t];
            if (rows == 1)
                multiply_rows(1, mirror, tile->vectors, values, v, row_sums, weights, column_sums);
            else if (mirror)
                multiply_rows(PATCH_ROWS, true, tile->vectors, values, v, row_sums, weights,
                              column_sums);
            else
                multiply_rows(PATCH_ROWS, false, tile->vectors, values, v, row_sums, weights,
                              column_sums);
        }
    }
}

/* The sums have contiguous columns. */
static mercer_status multiply_block(const Block *block, Matrix v, bool mirror, Matrix sums) {
    Workspace *workspace = block->scratch;
    pack_vectors(v, block->column, block->columns, workspace->v_at_columns);
    if (mirror) {
        pack_vectors(v, block->row, block->rows, workspace->v_at_rows);
        memset(workspace->column_sums, 0, (size_t)v.columns * sizeof(TileRow));
    }
    load_panels(block);
    int64_t height = tile_height(block->x->program);
    for (int64_t first = 0; first < block->rows; first += height) {
        Tile tile = tile_at(block, first, 0, height);
        if (!evaluate_tile(&tile, workspace->stack, height))
            return MERCER_CANCELLED;
        multiply_tile(&tile, workspace, first, mirror, sums);
    }
    for (int64_t t = 0; mirror && t < v.columns; t++) {
        double *totals = matrix_address(sums, block->column, t);
        for (int64_t j = 0; j < block->columns; j++)
            totals[j] += ((const Real *)workspace->column_sums[t])[j];
    }
    return MERCER_OK;
}

#if REAL_BITS == 64
#include "backend/cpu/contract.h"

static void contract_block(const Block *block, Matrix w, const Contraction *sums) {
    Record *records = block->scratch;
    Record *root = &records[block->x->program->instruction_count - 1];
    load_panels(block);
    for (int64_t first = 0; first < block->rows; first += STRIP_ROWS) {
        Tile tile = tile_at(block, first, 0, STRIP_ROWS);
        run_forward(&tile, records);
        load_weights(&tile, matrix_block(w, first, 0, tile.rows, tile.columns), root->value);
        run_backward(&tile, records, sums);
    }
}
#endif

const Variant VARIANT = {.precision = BY_PRECISION(MERCER_FLOAT64, MERCER_FLOAT32),
                         .block_size = BLOCK_SIZE,
                         .scratch_bytes = scratch_bytes,
                         .measure = measure_group,
                         .measure_sparse = measure_sparse,
                         .subtract_moments = subtract_moments,
                         .store = store_block,
                         .multiply = multiply_block,
                         .descend = descend,
#if REAL_BITS == 64
                         .contract = contract_block,
                         .contract_bytes = sizeof(Record)
#endif
};
