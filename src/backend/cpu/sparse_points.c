/* Embeds and packs sparse points, from rows in any storage. */
#include "backend/cpu/sparse.h"
#include "base/sparse.h"
#include "kernel/coordinates.h"

#include <math.h>

/* Places for a point's next common and rare entries. Without arrays, it only counts. */
typedef struct Writer {
    uint32_t *keys;
    double *values;
    int64_t common, rare;
} Writer;

static inline void write_entry(Writer *writer, uint32_t key, double value) {
    int64_t place = key < FIRST_RARE_KEY ? writer->common++ : writer->rare++;
    if (writer->keys) {
        writer->keys[place] = key;
        writer->values[place] = value;
    }
}

/* Writes the values that differ from the centre's: zeros too, where that has been moved. */
static inline void write_row(const SparseLayout *layout, Matrix x, int64_t row, Writer *writer) {
    const uint32_t *moved = layout->moved;
    FOR_NONZEROS (x, row, entry) {
        uint32_t coordinate = (uint32_t)entry.column;
        uint32_t key = layout->keys.cells[table_find(layout->keys, coordinate)].number;
        if (key-- == 0) {
            write_entry(writer, FIRST_RARE_KEY + coordinate, entry.value);
            continue;
        }
        while (*moved < key)
            write_entry(writer, *moved++, 0);
        moved += *moved == key;
        if (entry.value != layout->centre[key])
            write_entry(writer, key, entry.value);
    }
    while (*moved < FIRST_RARE_KEY)
        write_entry(writer, *moved++, 0);
}

static inline int packers(const mercer_context *context, int64_t entries) {
    return context_threads(context, PACKING_COST * (double)entries);
}

static mercer_status embed(mercer_context *context, Arena *arena, const Leaf *leaf, Matrix x,
                           LeafPoints *packed) {
    SparsePoints *points = packed->sparse;
    ALLOCATE(context, arena, points->stretches, x.rows);
#pragma omp parallel for num_threads(packers(context, matrix_stored_count(x))) schedule(static)
    for (int64_t i = 0; i < x.rows; i++) {
        Writer counter = {0};
        write_row(points->layout, x, i, &counter);
        points->stretches[i] = (Stretch){0, counter.common, counter.common + counter.rare};
    }
    int64_t total = 0;
    for (Stretch *own = points->stretches; own < points->stretches + x.rows; own++) {
        points->longest = max_int64(points->longest, own->end);
        *own = (Stretch){total, total + own->rare, total + own->end};
        total = own->end;
    }
    TRY(mercer_context_check_memory(context, 20 * (double)total, "packing the sparse rows"));
    ALLOCATE(context, arena, points->keys, total);
    ALLOCATE(context, arena, packed->embedded, total);
#pragma omp parallel for num_threads(packers(context, matrix_stored_count(x))) schedule(static)
    for (int64_t i = 0; i < x.rows; i++) {
        Stretch own = points->stretches[i];
        write_row(points->layout, x, i,
                  &(Writer){points->keys, packed->embedded, own.start, own.rare});
        if (leaf->embedding == EMBED_UNIT)
            normalise_point(packed->embedded + own.start, own.end - own.start);
    }
    return MERCER_OK;
}

mercer_status sparse_embed(mercer_context *context, Arena *arena, const Leaf *leaf, Matrix x,
                           const SparseLayout *layout, LeafPoints *packed) {
    ALLOCATE(context, arena, packed->sparse, 1);
    packed->sparse->layout = layout;
    Arena scratch = {0};
    mercer_status status = matrix_gather(context, &scratch, x, select_all(x.rows),
                                         (Selection){leaf->columns, leaf->depth}, &x);
    return arena_finish(&scratch,
                        status == MERCER_OK ? embed(context, arena, leaf, x, packed) : status);
}

static double key_scale(const Leaf *leaf, const SparseLayout *layout, uint32_t key) {
    return leaf->scales ? leaf_scale(leaf, key_coordinate(layout, key)) : 1;
}

/* A block starts at any point, but lies within two of these windows. */
static void count_rare(const Points *points, SparsePoints *sparse) {
    int64_t window = 0, largest = 0, total = 0;
    for (int64_t i = 0; i < points->count; i++) {
        int64_t count = sparse->stretches[i].end - sparse->stretches[i].rare;
        window = (i % points->variant->block_size ? window : 0) + count;
        largest = max_int64(largest, window);
        total += count;
    }
    sparse->most_rare = min_int64(2 * largest, total);
}

mercer_status sparse_pack(mercer_context *context, Arena *arena, const Points *points, int index) {
    const Leaf *leaf = &points->program->leaves[index];
    LeafPoints *packed = &points->leaves[index];
    SparsePoints *sparse = packed->sparse;
    Precision precision = points->variant->precision;
    int64_t total = points->count ? sparse->stretches[points->count - 1].end : 0;
    Matrix coordinates, norms;
    TRY(matrix_allocate(context, arena, precision, total, 1, &coordinates));
    TRY(matrix_allocate(context, arena, precision, padded_count(points), 1, &norms));
    matrix_fill(norms, 0);
    packed->coordinates = coordinates.data;
    packed->norms = norms.data;
    double limit = leaf_is_distance(leaf) ? farthest_coordinate(precision) : INFINITY;
#pragma omp parallel for num_threads(packers(context, total)) schedule(static)
    for (int64_t i = 0; i < points->count; i++) {
        for (int64_t k = sparse->stretches[i].start; k < sparse->stretches[i].end; k++) {
            uint32_t key = sparse->keys[k];
            double value = (packed->embedded[k] - key_centre(sparse->layout, key)) *
                           key_scale(leaf, sparse->layout, key);
            matrix_set(coordinates, k, 0, fabs(value) < limit ? value : copysign(limit, value));
        }
        points->variant->measure_sparse(points, index, i);
    }
    count_rare(points, sparse);
    return MERCER_OK;
}

mercer_status sparse_select(mercer_context *context, Arena *arena, const Points *chosen, int index,
                            const int64_t *indices) {
    const SparsePoints *originals = chosen->leaves[index].sparse;
    SparsePoints *sparse;
    ALLOCATE(context, arena, sparse, 1);
    *sparse = *originals;
    ALLOCATE(context, arena, sparse->stretches, chosen->count);
    for (int64_t i = 0; i < chosen->count; i++)
        sparse->stretches[i] = originals->stretches[indices[i]];
    if (originals->most_rare > 0)
        count_rare(chosen, sparse);
    chosen->leaves[index].sparse = sparse;
    return MERCER_OK;
}

static mercer_status create_panel(mercer_context *context, Arena *arena, const Points *y,
                                  const SparsePoints *sparse, Panel *panel) {
    size_t row_bytes = (size_t)(y->variant->block_size * precision_size(y->variant->precision));
    int64_t buckets = ((int64_t)1 << hash_bits(sparse->most_rare)) + 1;
    panel->common = arena_allocate_bulk(context, arena, sparse->layout->common_count, row_bytes);
    panel->rare = arena_allocate_bulk(context, arena, sparse->most_rare, sizeof *panel->rare);
    panel->buckets = arena_allocate_bulk(context, arena, buckets, sizeof *panel->buckets);
    return panel->common && panel->rare && panel->buckets ? MERCER_OK : MERCER_OUT_OF_MEMORY;
}

mercer_status panels_create(mercer_context *context, Arena *arena, const Points *y, int threads,
                            Panel **panels) {
    int64_t leaves = y->program->leaf_count;
    *panels = NULL;
    for (int64_t k = 0; k < threads * leaves; k++) {
        const SparsePoints *sparse = y->leaves[k % leaves].sparse;
        if (sparse && !*panels)
            ALLOCATE(context, arena, *panels, threads * leaves);
        if (sparse)
            TRY(create_panel(context, arena, y, sparse, &(*panels)[k]));
    }
    return MERCER_OK;
}

static double direct_term(Statistic statistic, double e, double f, double scale) {
    switch (statistic) {
    case STATISTIC_SQUARED:
        return (e - f) * scale * ((e - f) * scale) / 2;
    case STATISTIC_L1:
        return fabs((e - f) * scale);
    case STATISTIC_CHI2:
        return (e - f) * ((e - f) / (e + f));
    default:
        return e * scale * (f * scale);
    }
}

double sparse_direct(const Leaf *leaf, const LeafPoints *x, int64_t i, const LeafPoints *y,
                     int64_t j) {
    const SparseLayout *layout = x->sparse->layout;
    Stretch a = x->sparse->stretches[i], b = y->sparse->stretches[j];
    double total = 0, sum = 0;
    for (int64_t step = 1; a.start < a.end || b.start < b.end; step++) {
        uint32_t x_key = a.start < a.end ? x->sparse->keys[a.start] : UINT32_MAX;
        uint32_t y_key = b.start < b.end ? y->sparse->keys[b.start] : UINT32_MAX;
        uint32_t key = x_key < y_key ? x_key : y_key;
        double e = x_key == key ? x->embedded[a.start++] : key_centre(layout, key);
        double f = y_key == key ? y->embedded[b.start++] : key_centre(layout, key);
        double scale = key_scale(leaf, layout, key);
        sum += scale == 0 ? 0 : direct_term(leaf->statistic, e, f, scale);
        if (step % DEPTH_STEP == 0) {
            total += sum;
            sum = 0;
        }
    }
    return total + sum;
}
