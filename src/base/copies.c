#include "base/copies.h"

#include "base/sparse.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    LEAST_DIGITS = 6,
    MOST_DIGITS = 8,
    NEIGHBOURS = 8,      /* how far back in the order of the keys a copy is sought */
    STEPS_IN_SPACING = 8 /* a finer difference than this part of the spacing is no step of a grid */
};

/* The inputs or the targets. */
typedef struct Part {
    Matrix m;
    bool exact_integers;
    double *spacings; /* of each column; 0 until it is needed */
    double *scratch;  /* room for a column */
} Part;

typedef struct Keyed {
    double key;
    int64_t row;
} Keyed;

static bool is_multiple(double value, double unit) {
    double count = value / unit;
    return fabs(count - round(count)) <= 16 * DBL_EPSILON * fabs(count);
}

/* Whether `brief` is what is left of `full` in float32 or in print. */
static bool is_rounding(double brief, double full) {
    double gap = fabs(brief - full), size = fabs(full);
    if (!(gap <= 1e-2 * size))
        return false;
    if (gap <= 4 * DBL_EPSILON * size)
        return true;
    bool same_float = fmax(size, fabs(brief)) < FLT_MAX && (float)brief == (float)full;
    if (same_float && (double)(float)brief == brief)
        return true;
    double decade = floor(log10(size)) + 1;
    for (int digits = LEAST_DIGITS; digits <= MOST_DIGITS; digits++) {
        /* As by %g, and as by %f. */
        double unit = pow(10, decade - digits), place = pow(10, -digits);
        if (((same_float || gap <= 0.55 * unit) && is_multiple(brief, unit)) ||
            (decade < 0 && gap <= 0.55 * place && is_multiple(brief, place)))
            return true;
    }
    return false;
}

static bool equal_entries(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

static bool agree_but_for_rounding(const Part *part, int64_t a, int64_t b) {
    Entry other = matrix_row_start(part->m, b);
    FOR_NONZEROS (part->m, a, entry) {
        if (!matrix_next_nonzero(&part->m, &other) || other.column != entry.column)
            return false;
        double u = entry.value, v = other.value;
        if (equal_entries(u, v))
            continue;
        if ((part->exact_integers && u == floor(u) && v == floor(v)) ||
            !(is_rounding(u, v) || is_rounding(v, u)))
            return false;
    }
    return !matrix_next_nonzero(&part->m, &other);
}

/* The mean step among the middle half of a column's distinct values, which outliers do not move. */
static double spacing(const Part *part, int64_t column) {
    if (part->spacings[column] > 0)
        return part->spacings[column];
    double *values = part->scratch;
    int64_t count = 0, distinct = 1;
    for (int64_t i = 0; i < part->m.rows; i++) {
        values[count] = matrix_get(part->m, i, column);
        count += !isnan(values[count]);
    }
    sort_numbers(values, count);
    for (int64_t i = 1; i < count; i++)
        if (values[i] > values[distinct - 1])
            values[distinct++] = values[i];
    int64_t low = distinct / 4, high = distinct - 1 - low;
    return part->spacings[column] = (values[high] - values[low]) / (double)(high - low);
}

/* Of two rows that agree: counts the entries that differ, and says if one does by too little to be
 * a step in its column. */
static bool differ_finely(const Part *part, int64_t a, int64_t b, int64_t *differences) {
    FOR_NONZEROS (part->m, a, entry) {
        double other = matrix_get(part->m, b, entry.column);
        if (equal_entries(entry.value, other))
            continue;
        ++*differences;
        if (STEPS_IN_SPACING * fabs(entry.value - other) < spacing(part, entry.column))
            return true;
    }
    return false;
}

static bool are_copies(const Part *x, const Part *y, int64_t a, int64_t b, bool *any_rounded) {
    if (!agree_but_for_rounding(y, a, b) || !agree_but_for_rounding(x, a, b))
        return false;
    int64_t differences = 0;
    bool rounded = differ_finely(x, a, b, &differences) || differ_finely(y, a, b, &differences);
    *any_rounded |= rounded;
    return rounded || differences == 0;
}

/* A key is a blend of a row's entries, each over its column's size, so rounding hardly moves it. */
static mercer_status begin_part(mercer_context *context, Arena *arena, double phase, Part *part,
                                Keyed *rows) {
    Matrix m = part->m;
    double *factors;
    ALLOCATE(context, arena, factors, m.columns);
    ALLOCATE(context, arena, part->spacings, m.columns);
    ALLOCATE(context, arena, part->scratch, m.rows);
    for (int64_t i = 0; i < m.rows; i++)
        FOR_NONZEROS (m, i, entry)
            if (fabs(entry.value) > factors[entry.column])
                factors[entry.column] = fabs(entry.value);
    for (int64_t j = 0; j < m.columns; j++)
        factors[j] = factors[j] >= DBL_MIN ? sqrt(2 + sin(phase + (double)j)) / factors[j] : 0;
    for (int64_t i = 0; i < m.rows; i++)
        FOR_NONZEROS (m, i, entry)
            rows[i].key += isfinite(entry.value) ? factors[entry.column] * entry.value : 0;
    return MERCER_OK;
}

static int compare_keys(const void *first, const void *second) {
    const Keyed *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key)
                            : (a->row > b->row) - (a->row < b->row);
}

static mercer_status link_copies(mercer_context *context, Arena *arena, Part x, Part y,
                                 int64_t *originals, bool *any_rounded) {
    int64_t n = x.m.rows;
    Keyed *rows;
    ALLOCATE(context, arena, rows, n);
    for (int64_t i = 0; i < n; i++)
        rows[i].row = originals[i] = i;
    TRY(begin_part(context, arena, 0, &x, rows));
    TRY(begin_part(context, arena, 0.5, &y, rows));
    qsort(rows, (size_t)n, sizeof *rows, compare_keys);
    for (int64_t k = 1; k < n; k++) {
        for (int64_t before = k - 1; before >= max_int64(k - NEIGHBOURS, 0); before--) {
            if (are_copies(&x, &y, rows[before].row, rows[k].row, any_rounded)) {
                originals[rows[k].row] = originals[rows[before].row];
                break;
            }
        }
    }
    return MERCER_OK;
}

mercer_status copies_find(mercer_context *context, Arena *arena, Matrix x, Matrix y,
                          Selection *originals) {
    int64_t *indices;
    ALLOCATE(context, arena, indices, x.rows);
    Arena scratch = {0};
    bool any = false;
    TRY(arena_finish(&scratch,
                     link_copies(context, &scratch, (Part){.m = x, .exact_integers = true},
                                 (Part){.m = y}, indices, &any)));
    *originals = (Selection){any ? indices : NULL, x.rows};
    return MERCER_OK;
}

mercer_status copies_restore(mercer_context *context, Arena *arena, Selection originals,
                             Matrix *m) {
    return originals.indices
               ? matrix_gather(context, arena, *m, originals, select_all(m->columns), m)
               : MERCER_OK;
}
