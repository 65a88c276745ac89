/* Decides from a sample of rows whether a leaf's points are sparse, and how to lay them out. Only
 * speed depends on the outcome. */
#include "backend/cpu/sparse.h"
#include "base/sparse.h"
#include "kernel/coordinates.h"

#include <stdlib.h>

enum {
    SAMPLE_ROWS = 256,
    GLANCED_ROWS = 8,
    FEWEST_COORDINATES = 32,
    SLOW_PANEL_ROWS = 500,
    RAREST_COMMON = 128 /* one point in this many */
};

typedef struct Frequency {
    int64_t coordinate, count;
} Frequency;

static bool can_be_sparse(const Leaf *leaf) {
    return leaf->depth >= FEWEST_COORDINATES && leaf->depth <= INT32_MAX && !leaf->mixing &&
           leaf->embedding != EMBED_CIRCLE && leaf->statistic != STATISTIC_CALLBACK;
}

/* Spares ordinary dense data the survey. */
static bool plainly_dense(const Leaf *leaf, Matrix x) {
    if (matrix_is_sparse(x))
        return false;
    int64_t count = min_int64(x.rows, GLANCED_ROWS);
    int64_t differing = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t row = i * x.rows / count, other = (i + 1) % count * x.rows / count;
        for (int64_t k = 0; k < leaf->depth; k++) {
            int64_t j = leaf_column(leaf, k);
            bool relative = leaf_is_distance(leaf) && other != row;
            differing += matrix_get(x, row, j) != (relative ? matrix_get(x, other, j) : 0);
        }
    }
    return 2 * differing >= count * leaf->depth;
}

static mercer_status create_table(mercer_context *context, Arena *arena, int64_t count,
                                  CoordinateTable *table) {
    table->bits = hash_bits(count);
    ALLOCATE(context, arena, table->cells, (int64_t)1 << table->bits);
    return MERCER_OK;
}

static int by_coordinate(const void *a, const void *b) {
    const Frequency *f = a, *g = b;
    return (f->coordinate > g->coordinate) - (f->coordinate < g->coordinate);
}

static int by_falling_count(const void *a, const void *b) {
    const Frequency *f = a, *g = b;
    return f->count == g->count ? by_coordinate(a, b) : f->count < g->count ? 1 : -1;
}

/* Lists the common coordinates, and counts the entries that are left to the rare. */
static mercer_status find_common(mercer_context *context, Arena *scratch, Matrix sample,
                                 SparseLayout *layout, Frequency **common) {
    CoordinateTable counts;
    int64_t most = min_int64(matrix_stored_count(sample), sample.columns);
    TRY(create_table(context, scratch, most, &counts));
    ALLOCATE(context, scratch, *common, most);
    int64_t entries = 0, found = 0;
    for (int64_t i = 0; i < sample.rows; i++) {
        FOR_NONZEROS (sample, i, entry) {
            uint32_t cell = table_find(counts, (uint32_t)entry.column);
            counts.cells[cell].coordinate = (uint32_t)entry.column;
            if (++counts.cells[cell].number == divide_up(sample.rows, RAREST_COMMON))
                (*common)[found++].coordinate = entry.column;
            entries++;
        }
    }
    for (Frequency *f = *common; f < *common + found; f++)
        f->count = counts.cells[table_find(counts, (uint32_t)f->coordinate)].number;
    if (found > MAX_COMMON)
        qsort(*common, (size_t)found, sizeof **common, by_falling_count);
    layout->common_count = min_int64(found, MAX_COMMON);
    qsort(*common, (size_t)layout->common_count, sizeof **common, by_coordinate);
    layout->nonzeros = (double)entries / (double)sample.rows;
    for (int64_t key = 0; key < layout->common_count; key++) {
        layout->coordinates[key] = (*common)[key].coordinate;
        entries -= (*common)[key].count;
    }
    layout->rare_nonzeros = (double)entries / (double)sample.rows;
    return MERCER_OK;
}

/* Moves the centre to the median of each coordinate that is seldom 0. */
static mercer_status place_centre(mercer_context *context, Matrix sample, const Frequency *common,
                                  SparseLayout *layout) {
    for (int64_t key = 0; key < layout->common_count; key++) {
        if (2 * common[key].count <= sample.rows)
            continue;
        Leaf one = {.columns = &layout->coordinates[key], .column_count = 1, .depth = 1};
        TRY(leaf_find_centre(context, &one, sample, &layout->centre[key]));
        int64_t count = 0;
        for (int64_t i = 0; i < sample.rows; i++)
            count += matrix_get(sample, i, common[key].coordinate) != layout->centre[key];
        layout->nonzeros += (double)(count - common[key].count) / (double)sample.rows;
    }
    return MERCER_OK;
}

static mercer_status index_keys(mercer_context *context, Arena *arena, SparseLayout *layout) {
    TRY(create_table(context, arena, 4 * layout->common_count, &layout->keys));
    uint32_t *moved = layout->moved;
    for (uint32_t key = 0; key < layout->common_count; key++) {
        uint32_t coordinate = (uint32_t)layout->coordinates[key];
        uint32_t cell = table_find(layout->keys, coordinate);
        layout->keys.cells[cell].coordinate = coordinate;
        layout->keys.cells[cell].number = key + 1;
        if (layout->centre[key] != 0)
            *moved++ = key;
    }
    *moved = FIRST_RARE_KEY;
    return MERCER_OK;
}

static mercer_status survey(mercer_context *context, Arena *scratch, const Leaf *leaf, Matrix x,
                            SparseLayout *layout) {
    int64_t rows[SAMPLE_ROWS];
    int64_t count = min_int64(x.rows, SAMPLE_ROWS);
    for (int64_t i = 0; i < count; i++)
        rows[i] = i * x.rows / count;
    Matrix sample;
    Frequency *common;
    TRY(matrix_gather(context, scratch, x, (Selection){count < x.rows ? rows : NULL, count},
                      (Selection){leaf->columns, leaf->depth}, &sample));
    TRY(find_common(context, scratch, sample, layout, &common));
    return leaf_is_distance(leaf) ? place_centre(context, sample, common, layout) : MERCER_OK;
}

mercer_status sparse_choose_layout(mercer_context *context, Arena *arena, const Program *program,
                                   const Leaf *leaf, Matrix x, Precision precision,
                                   const SparseLayout **layout) {
    *layout = NULL;
    if (x.rows == 0 || !can_be_sparse(leaf) || plainly_dense(leaf, x))
        return MERCER_OK;
    SparseLayout *made;
    ALLOCATE(context, arena, made, 1);
    Arena scratch = {0};
    TRY(arena_finish(&scratch, survey(context, &scratch, leaf, x, made)));
    /* Points too long for float32's sums would cost the whole kernel that precision. */
    bool widens =
        precision == MERCER_FLOAT32 && 2 * made->nonzeros > (double)longest_sum(program, precision);
    /* A larger panel is read from further off. */
    double slowing = 1 + (double)made->common_count / SLOW_PANEL_ROWS;
    double depth = sparse_depth(slowing * made->nonzeros + made->rare_nonzeros);
    if ((widens ? 2 : 1) * depth >= (double)leaf->depth)
        return MERCER_OK;
    *layout = made;
    return index_keys(context, arena, made);
}
