/* Copies chosen points, as they were packed, into a set of their own. */
#include "backend/cpu/sparse.h"

#include <string.h>

/* Gathering a coordinate takes as long as this many operations in a tile. */
static const double GATHERING_COST = 60;

/* Each point has `depth` values of `size` bytes, packed in groups of `group`. */
typedef struct Packing {
    int64_t group, depth, size;
} Packing;

static inline __attribute__((always_inline)) void
gather_group(Packing p, const char *from, const int64_t *indices, int64_t count, char *to) {
    if (count < p.group)
        memset(to, 0, (size_t)(p.group * p.depth * p.size));
    for (int64_t i = 0; i < count; i++) {
        int64_t lane = indices[i] & (p.group - 1);
        const char *point = from + ((indices[i] - lane) * p.depth + lane) * p.size;
        for (int64_t k = 0; k < p.depth; k++)
            memcpy(to + (k * p.group + i) * p.size, point + k * p.group * p.size, (size_t)p.size);
    }
}

/* Replaces *values, unless it is NULL, by the chosen points' values. */
static mercer_status gather(mercer_context *context, Arena *arena, Packing p,
                            const int64_t *indices, int64_t count, void **values) {
    const char *from = *values;
    if (!from)
        return MERCER_OK;
    Matrix room;
    TRY(matrix_allocate(context, arena, p.size == sizeof(float) ? MERCER_FLOAT32 : MERCER_FLOAT64,
                        round_up(count, p.group), p.depth, &room));
    *values = room.data;
#pragma omp parallel for num_threads(                                                              \
    context_threads(context, GATHERING_COST *(double)(count * p.depth)))
    for (int64_t first = 0; first < count; first += p.group) {
        int64_t size = min_int64(p.group, count - first);
        char *to = matrix_address(room, first, 0);
        /* A constant size makes each copy one instruction. */
        if (p.size == sizeof(float))
            gather_group((Packing){p.group, p.depth, sizeof(float)}, from, indices + first, size,
                         to);
        else
            gather_group((Packing){p.group, p.depth, sizeof(double)}, from, indices + first, size,
                         to);
    }
    return MERCER_OK;
}

mercer_status cpu_select(mercer_context *context, Arena *arena, const Points *points,
                         const int64_t *indices, int64_t count, const Points **chosen) {
    const Program *program = points->program;
    Points *made;
    ALLOCATE(context, arena, made, 1);
    *made = *points;
    made->count = count;
    if (program_uses(program, STATISTIC_STORED)) {
        ALLOCATE(context, arena, made->source_rows, count);
        for (int64_t i = 0; i < count; i++)
            made->source_rows[i] = source_row(points, indices[i]);
    }
    ALLOCATE(context, arena, made->leaves, program->leaf_count);
    int64_t size = precision_size(points->variant->precision);
    int64_t group = GROUP_BYTES / size;
    for (int i = 0; i < program->leaf_count; i++) {
        const Leaf *leaf = &program->leaves[i];
        LeafPoints *packed = &made->leaves[i];
        *packed = points->leaves[i];
        TRY(gather(context, arena, (Packing){group, 1, size}, indices, count, &packed->norms));
        if (packed->sparse) {
            TRY(sparse_select(context, arena, made, i, indices));
            continue;
        }
        void *embedded = packed->embedded;
        Packing raw = {leaf->statistic == STATISTIC_CALLBACK ? 1 : group, leaf->depth,
                       sizeof(double)};
        TRY(gather(context, arena, (Packing){group, leaf->depth, size}, indices, count,
                   &packed->coordinates));
        TRY(gather(context, arena, raw, indices, count, &embedded));
        packed->embedded = embedded;
    }
    *chosen = made;
    return MERCER_OK;
}
