#include "kernel/start.h"

#include "base/sparse.h"

#include <math.h>
#include <stdlib.h>

enum {
    SPACING_SAMPLE = 512
};

/* Where the data has no scale to offer. */
static const double NO_SCALE = 1;

/* NaN stands for an overflow, since an infinite length is a valid one. */
static double finite_or_nan(double number) {
    return isfinite(number) ? number : NAN;
}

static double length_in_form(double length, Form form) {
    return form == FORM_RATE           ? 1 / length
           : form == FORM_SQUARED_RATE ? 0.5 / length / length
                                       : length;
}

/* Lengths at which a typical pair of points is about one length apart, in the kernel's own norm.
 * With one length per column, each column that varies has an equal share of that distance. */
static void start_lengths(const Survey *survey, const Term *term, const Parameter *parameter,
                          double *starts) {
    bool l1 = term->type->statistic == STATISTIC_L1;
    double norm = 0;
    double varying = 0;
    for (int64_t j = 0; j < term_width(term, survey->data->x.columns); j++) {
        double deviation = survey->deviations[term_column(term, j)];
        norm = l1 || deviation == 0 ? norm + deviation : hypot(norm, deviation);
        varying += deviation != 0;
    }
    for (int64_t j = 0; j < parameter->count; j++) {
        double share = survey->deviations[term_column(term, j)] * (l1 ? varying : sqrt(varying));
        double length = parameter->width ? share : norm;
        /* Nothing can be learned about a constant column, so it is left out. */
        length = varying == 0 ? NO_SCALE : length == 0 ? INFINITY : finite_or_nan(length);
        starts[j] = length_in_form(length, parameter->type->form);
    }
}

double column_span(const KernelData *data, int64_t column) {
    double low = INFINITY;
    double high = -INFINITY;
    for (int64_t i = 0; i < data->x.rows; i++) {
        if (data->weights && data->weights[i] == 0)
            continue;
        low = fmin(low, matrix_get(data->x, i, column));
        high = fmax(high, matrix_get(data->x, i, column));
    }
    return high - low;
}

/* A period that columns share starts at the widest span. */
static void start_periods(const KernelData *data, const Term *term, const Parameter *parameter,
                          double *starts) {
    for (int64_t j = 0; j < term_width(term, data->x.columns); j++) {
        double span = column_span(data, term_column(term, j));
        starts[parameter->width ? j : 0] = parameter->width || j == 0 ? span : fmax(span, *starts);
    }
    for (int64_t j = 0; j < parameter->count; j++)
        starts[j] = starts[j] > 0 ? finite_or_nan(starts[j]) : NO_SCALE;
}

/* One over the mean of x . x, or over the chi-squared distance of a typical pair, which is about
 * the sum of variance / mean. */
static double inverse_statistic(const Survey *survey, const Term *term, Start start) {
    double total = 0;
    for (int64_t j = 0; j < term_width(term, survey->data->x.columns); j++) {
        double mean = survey->means[term_column(term, j)];
        double deviation = survey->deviations[term_column(term, j)];
        if (start == START_INVERSE_DOT)
            total += mean * mean + deviation * deviation;
        else if (mean > 0)
            total += deviation * (deviation / mean);
    }
    return total == 0 ? NO_SCALE : 1 / finite_or_nan(total);
}

double median_gap(double *values, int64_t count) {
    sort_numbers(values, count);
    size_t gaps = 0;
    for (int64_t i = 1; i < count; i++)
        if (values[i] > values[i - 1])
            values[gaps++] = values[i] - values[i - 1];
    sort_numbers(values, (int64_t)gaps);
    return gaps ? values[(gaps - 1) / 2] : INFINITY;
}

mercer_status survey_measure_spacings(mercer_context *context, Arena *arena, Survey *survey) {
    if (survey->spacings)
        return MERCER_OK;
    Matrix x = survey->data->x;
    ALLOCATE(context, arena, survey->spacings, x.columns);
    int64_t count = min_int64(x.rows, SPACING_SAMPLE);
    double sample[SPACING_SAMPLE];
    /* Each column first counts its non-zeros, as most of a wide table's have few or none. */
    for (int64_t i = 0; i < count; i++)
        FOR_NONZEROS (x, i * x.rows / count, entry)
            survey->spacings[entry.column]++;
    for (int64_t j = 0; j < x.columns; j++) {
        int64_t nonzeros = (int64_t)survey->spacings[j], found = 0;
        for (int64_t i = 0; found < nonzeros; i++) {
            sample[found] = matrix_get(x, i * x.rows / count, j);
            found += sample[found] != 0;
        }
        if (found < count)
            sample[found++] = 0;
        survey->spacings[j] = median_gap(sample, found) * ((double)count / (double)x.rows);
    }
    return MERCER_OK;
}

mercer_status survey_measure(mercer_context *context, Arena *arena, Survey *survey) {
    if (survey->deviations)
        return MERCER_OK;
    const KernelData *data = survey->data;
    ALLOCATE(context, arena, survey->means, data->x.columns);
    ALLOCATE(context, arena, survey->deviations, data->x.columns);
    matrix_column_moments(data->x, data->weights, survey->means, survey->deviations);
    return MERCER_OK;
}

mercer_status start_values(mercer_context *context, Arena *arena, Survey *survey, const Term *term,
                           const Parameter *parameter, double *starts) {
    const ParameterType *type = parameter->type;
    if (type->start == START_DEFAULT) {
        for (int64_t j = 0; j < parameter->count; j++)
            starts[j] = type->default_value;
        return MERCER_OK;
    }
    if (survey->data->x.rows == 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "%s of %s is not given, and there are no rows to choose it from", type->name,
                    term->type->name);
    if (type->start == START_SPAN) {
        start_periods(survey->data, term, parameter, starts);
        return MERCER_OK;
    }
    TRY(survey_measure(context, arena, survey));
    if (type->start == START_SPREAD)
        start_lengths(survey, term, parameter, starts);
    else
        *starts = inverse_statistic(survey, term, type->start);
    return MERCER_OK;
}
