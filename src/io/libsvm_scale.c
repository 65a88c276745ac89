/* Scaled rows, in time that follows the values read and written. */
#include "base/sparse.h"
#include "io/libsvm_ranges.h"
#include "io/printer.h"

#include <math.h>

typedef struct Scaling {
    Printer printer;
    const Ranges *ranges;
    const FeatureRange **by_index; /* for each column of the data; NULL without a range */
    const FeatureRange **filled;   /* those that move 0, by rising index, and then NULL */
    mercer_libsvm_scaled *scaled;
} Scaling;

/* The ends map exactly. The order of the operations gives LIBSVM's last digit. NaN on overflow. */
static double rescale(double value, Limits from, Limits to) {
    if (value == from.lower || value == from.upper)
        return value == from.lower ? to.lower : to.upper;
    double span = from.upper - from.lower;
    return isinf(span) ? (double)NAN
                       : to.lower + (to.upper - to.lower) * (value - from.lower) / span;
}

/* These return false if a value has no finite image. */
static bool print_feature(Scaling *s, const FeatureRange *feature, double value) {
    if (!feature)
        return true;
    value = rescale(value, feature->range, s->ranges->x);
    if (value != 0) {
        print_pair(&s->printer, feature->index, value, FEW_DIGITS);
        s->scaled->values_written++;
    }
    return isfinite(value);
}

static bool print_row(Scaling *s, Matrix x, int64_t i, double label) {
    if (s->ranges->scales_labels)
        label = rescale(label, s->ranges->labels, s->ranges->y);
    print_number(&s->printer, label, MANY_DIGITS, " ");
    bool finite = isfinite(label);
    const FeatureRange **filled = s->filled;
    FOR_NONZEROS (x, i, entry) {
        for (; *filled && (*filled)->index <= entry.column; filled++)
            if ((*filled)->index < entry.column)
                finite &= print_feature(s, *filled, 0);
        finite &= print_feature(s, s->by_index[entry.column], entry.value);
    }
    for (; *filled; filled++)
        finite &= print_feature(s, *filled, 0);
    print_text(&s->printer, "\n");
    return finite;
}

static mercer_status index_ranges(mercer_context *context, Arena *arena, int64_t width,
                                  Scaling *s) {
    ALLOCATE(context, arena, s->by_index, width);
    ALLOCATE(context, arena, s->filled, ranges_count(s->ranges) + 1);
    for (int64_t k = 0, filled = 0; k < ranges_count(s->ranges); k++) {
        const FeatureRange *feature = ranges_begin(s->ranges) + k;
        if (feature->index < width)
            s->by_index[feature->index] = feature;
        if (rescale(0, feature->range, s->ranges->x) != 0)
            s->filled[filled++] = feature;
    }
    return MERCER_OK;
}

static mercer_status count_unranged(mercer_context *context, const LibsvmRows *data, Scaling *s) {
    Ranges own = {0};
    mercer_status status = ranges_measure(context, data, &own);
    for (int64_t k = 0; k < ranges_count(&own); k++) {
        int64_t index = ranges_begin(&own)[k].index;
        if (!s->by_index[index] && s->scaled->unranged++ == 0)
            s->scaled->first_unranged = index;
    }
    buffer_release(&own.features);
    return status;
}

static mercer_status scale(mercer_context *context, Arena *arena, const LibsvmRows *data,
                           Scaling *s) {
    Matrix x = libsvm_rows_matrix(data);
    *s->scaled = (mercer_libsvm_scaled){matrix_stored_count(x)};
    TRY(index_ranges(context, arena, x.columns, s));
    TRY(count_unranged(context, data, s));
    for (int64_t i = 0; i < x.rows && s->printer.status == MERCER_OK; i++)
        if (!print_row(s, x, i, matrix_get(libsvm_rows_labels(data), i, 0)))
            return FAIL(context, MERCER_NUMERICAL_ERROR,
                        "scaling row %" PRId64 " overflows: a range is too wide or too narrow",
                        i + 1);
    return printer_flush(&s->printer);
}

mercer_status mercer_libsvm_scale(mercer_context *context, const Ranges *ranges,
                                  const mercer_libsvm_data *data, mercer_output *output,
                                  mercer_libsvm_scaled *scaled) {
    REQUIRE(context, ranges);
    REQUIRE(context, data);
    REQUIRE(context, scaled);
    Scaling scaling = {{context, output}, ranges, .scaled = scaled};
    Arena arena = {0};
    return arena_finish(&arena, scale(context, &arena, data, &scaling));
}
