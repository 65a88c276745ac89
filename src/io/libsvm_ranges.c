#include "io/libsvm_ranges.h"

#include "base/sparse.h"
#include "io/printer.h"

#include <math.h>
#include <stdlib.h>

typedef struct Tally {
    Limits range;
    int64_t count;
} Tally;

static void tally_add(Tally *tally, double value) {
    if (tally->count++ == 0)
        tally->range = (Limits){value, value};
    tally->range.lower = value < tally->range.lower ? value : tally->range.lower;
    tally->range.upper = value > tally->range.upper ? value : tally->range.upper;
}

static mercer_status add_feature(mercer_context *context, Ranges *ranges, FeatureRange feature) {
    if (feature.range.lower == feature.range.upper)
        return MERCER_OK;
    return buffer_append(context, &ranges->features, &feature, sizeof feature);
}

static mercer_status measure(mercer_context *context, Arena *arena, Matrix x, Ranges *ranges) {
    Tally *tallies;
    TRY(mercer_context_check_memory(context, (double)x.columns * sizeof(Tally), "the ranges"));
    ALLOCATE(context, arena, tallies, x.columns);
    for (int64_t i = 0; i < x.rows; i++)
        FOR_NONZEROS (x, i, entry)
            tally_add(&tallies[entry.column], entry.value);
    for (int64_t j = 0; j < x.columns; j++) {
        Tally tally = tallies[j];
        if (tally.count < x.rows)
            tally_add(&tally, 0);
        TRY(add_feature(context, ranges, (FeatureRange){j, tally.range}));
    }
    return MERCER_OK;
}

mercer_status ranges_measure(mercer_context *context, const LibsvmRows *data, Ranges *ranges) {
    Arena arena = {0};
    return arena_finish(&arena, measure(context, &arena, libsvm_rows_matrix(data), ranges));
}

static mercer_status check_limits(mercer_context *context, Limits limits) {
    if (limits.lower < limits.upper && isfinite(limits.upper - limits.lower))
        return MERCER_OK;
    return FAIL(context, MERCER_INVALID_ARGUMENT,
                "the limits are %g and %g, but the upper must lie a finite way above the lower",
                limits.lower, limits.upper);
}

mercer_status mercer_libsvm_ranges_find(mercer_context *context, const mercer_libsvm_data *data,
                                        Limits x, const Limits *y, Ranges **ranges) {
    REQUIRE(context, ranges);
    *ranges = NULL;
    REQUIRE(context, data);
    TRY(check_limits(context, x));
    TRY(check_limits(context, y ? *y : x));
    Tally labels = {0};
    for (int64_t i = 0; i < data->count; i++)
        tally_add(&labels, matrix_get(libsvm_rows_labels(data), i, 0));
    Ranges *found = malloc(sizeof *found);
    if (!found)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    *found = (Ranges){x, y ? *y : x, y != NULL, labels.range};
    mercer_status status = ranges_measure(context, data, found);
    if (status == MERCER_OK)
        *ranges = found;
    else
        mercer_libsvm_ranges_destroy(found);
    return status;
}

/* Takes the rest of a line. */
static mercer_status take_limits(mercer_context *context, Line *line, Limits *limits) {
    TRY(line_take_number(context, line, "the lower end", &limits->lower));
    Line before = *line;
    TRY(line_take_number(context, line, "the upper end", &limits->upper));
    if (limits->upper < limits->lower)
        return line_fail(context, &before, "an upper end that is not below the lower");
    return line_finish(context, line);
}

static mercer_status require_line(mercer_context *context, Source *source, Line *line) {
    TRY(line_next_whole(context, source, line));
    return line->at ? MERCER_OK
                    : FAIL_AT(context, source, source->line, ": %s", "the file is cut short");
}

static mercer_status read_limits(mercer_context *context, Source *source, Limits *limits) {
    Line line;
    TRY(require_line(context, source, &line));
    return take_limits(context, &line, limits);
}

static mercer_status read_features(mercer_context *context, Source *source, Ranges *ranges) {
    ranges->features.size = 0;
    for (FeatureRange feature = {-1};;) {
        Line line;
        TRY(line_next_whole(context, source, &line));
        if (!line.at)
            return MERCER_OK;
        TRY(line_take_whole(context, &line, "the index", feature.index + 1, MERCER_LIBSVM_MAX_INDEX,
                            &feature.index));
        TRY(take_limits(context, &line, &feature.range));
        TRY(add_feature(context, ranges, feature));
    }
}

static mercer_status restore(mercer_context *context, const char *path, Source *source,
                             Ranges *ranges) {
    Line line;
    TRY(progress_begin(context, "reading the ranges"));
    TRY(source_open(context, path, NULL, source));
    source->holding = false;
    TRY(require_line(context, source, &line));
    if (line_take_word(&line, "y")) {
        ranges->scales_labels = true;
        TRY(line_finish(context, &line));
        TRY(read_limits(context, source, &ranges->y));
        TRY(read_limits(context, source, &ranges->labels));
        TRY(require_line(context, source, &line));
    }
    if (!line_take_word(&line, "x"))
        return line_fail(context, &line, "the 'x' of a range file");
    TRY(line_finish(context, &line));
    TRY(read_limits(context, source, &ranges->x));
    TRY(read_features(context, source, ranges));
    return progress_end(context);
}

mercer_status mercer_libsvm_ranges_restore(mercer_context *context, const char *path,
                                           Ranges *ranges) {
    REQUIRE(context, path);
    REQUIRE(context, ranges);
    Source source = {0};
    mercer_status status = restore(context, path, &source, ranges);
    source_close(&source);
    return status;
}

static void print_limits(Printer *printer, const char *before, Limits limits) {
    print_text(printer, before);
    print_number(printer, limits.lower, MANY_DIGITS, " ");
    print_number(printer, limits.upper, MANY_DIGITS, "\n");
}

mercer_status mercer_libsvm_ranges_write(mercer_context *context, const Ranges *ranges,
                                         mercer_output *output) {
    REQUIRE(context, ranges);
    Printer printer = {context, output};
    if (ranges->scales_labels) {
        print_limits(&printer, "y\n", ranges->y);
        print_limits(&printer, "", ranges->labels);
    }
    print_limits(&printer, "x\n", ranges->x);
    for (int64_t k = 0; k < ranges_count(ranges); k++) {
        print_number(&printer, (double)ranges_begin(ranges)[k].index, EXACT, "");
        print_limits(&printer, " ", ranges_begin(ranges)[k].range);
    }
    return printer_flush(&printer);
}

void mercer_libsvm_ranges_destroy(Ranges *ranges) {
    if (ranges)
        buffer_release(&ranges->features);
    free(ranges);
}
