#include "base/groups.h"

#include "base/sparse.h"

#include <math.h>
#include <string.h>

/* What makes rows equal: their labels if there are any, and otherwise their entries. */
typedef struct Keys {
    Matrix x;
    const int64_t *labels;
} Keys;

/* Round numbers differ only in their high bits, so each step folds those down. */
static uint64_t mix(uint64_t bits) {
    for (int round = 0; round < 2; round++)
        bits = (bits ^ (bits >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    return bits ^ (bits >> 32);
}

static uint64_t hash_row(Keys keys, int64_t i) {
    if (keys.labels)
        return mix((uint64_t)keys.labels[i]);
    uint64_t hash = 0;
    FOR_NONZEROS (keys.x, i, entry) {
        uint64_t bits;
        double value = isnan(entry.value) ? NAN : entry.value;
        memcpy(&bits, &value, sizeof bits);
        hash = mix(hash + bits + (uint64_t)entry.column);
    }
    return hash;
}

static bool rows_equal(Keys keys, int64_t a, int64_t b) {
    if (keys.labels)
        return keys.labels[a] == keys.labels[b];
    Entry other = matrix_row_start(keys.x, b);
    FOR_NONZEROS (keys.x, a, entry)
        if (!matrix_next_nonzero(&keys.x, &other) || other.column != entry.column ||
            (other.value != entry.value && !(isnan(other.value) && isnan(entry.value))))
            return false;
    return !matrix_next_nonzero(&keys.x, &other);
}

/* In this forest every group's root is its first row. */
static int64_t find_root(int64_t *parents, int64_t i) {
    for (; parents[i] != i; i = parents[i])
        parents[i] = parents[parents[i]];
    return i;
}

/* Joins each row to the first one equal to it, through a hash table that is at most half full. */
static mercer_status join_equal(mercer_context *context, Arena *arena, Keys keys, int64_t *parents,
                                int64_t *joined) {
    uint64_t capacity = 2;
    while (capacity < 2 * (uint64_t)keys.x.rows)
        capacity *= 2;
    int64_t *slots; /* a row plus 1, or 0 if free */
    ALLOCATE(context, arena, slots, (int64_t)capacity);
    for (int64_t i = 0; i < keys.x.rows; i++) {
        uint64_t place = hash_row(keys, i) & (capacity - 1);
        while (slots[place] && !rows_equal(keys, slots[place] - 1, i))
            place = (place + 1) & (capacity - 1);
        if (!slots[place]) {
            slots[place] = i + 1;
            continue;
        }
        int64_t a = find_root(parents, slots[place] - 1);
        int64_t b = find_root(parents, i);
        parents[max_int64(a, b)] = min_int64(a, b);
        ++*joined;
    }
    return MERCER_OK;
}

static mercer_status list_members(mercer_context *context, Arena *arena, int64_t rows,
                                  Groups *groups) {
    int64_t *members, *starts;
    ALLOCATE(context, arena, members, rows);
    ALLOCATE(context, arena, starts, groups->count + 1);
    for (int64_t i = 0; i < rows; i++)
        starts[groups->labels[i]]++;
    for (int64_t group = 0; group < groups->count; group++)
        starts[group + 1] += starts[group];
    for (int64_t i = rows - 1; i >= 0; i--)
        members[--starts[groups->labels[i]]] = i;
    groups->members = members;
    groups->starts = starts;
    return MERCER_OK;
}

mercer_status groups_find(mercer_context *context, Arena *arena, Matrix x, const int64_t *given,
                          Groups *groups) {
    int64_t *links;
    ALLOCATE(context, arena, links, x.rows);
    *groups = (Groups){.labels = links};
    for (int64_t i = 0; i < x.rows; i++)
        links[i] = i;
    Arena scratch = {0};
    int64_t shared = 0;
    if (x.columns > 0)
        TRY(arena_finish(&scratch,
                         join_equal(context, &scratch, (Keys){x, NULL}, links, &groups->repeats)));
    if (given)
        TRY(arena_finish(&scratch,
                         join_equal(context, &scratch, (Keys){x, given}, links, &shared)));
    /* A parent comes before its child, so it has been turned into a label already. */
    for (int64_t i = 0; i < x.rows; i++)
        links[i] = links[i] == i ? groups->count++ : links[links[i]];
    return list_members(context, arena, x.rows, groups);
}
