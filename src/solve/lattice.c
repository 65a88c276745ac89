#include "solve/lattice.h"

#include <math.h>

/* The relative gains that make a place better than another, and that make a stride worth it. */
static const double TIE = 1e-6;
static const double WORTHWHILE = 2e-3;

static mercer_status move_if_lower(mercer_context *context, Line line, int64_t next, double gain,
                                   int64_t *place) {
    double here = 0, there = 0;
    next = line_clamp(line, next);
    TRY(line.value(context, line.self, *place, &here));
    TRY(line.value(context, line.self, next, &there));
    if (there < here * (1 - gain))
        *place = next;
    return MERCER_OK;
}

static mercer_status try_vertex(mercer_context *context, Line line, int64_t stride,
                                int64_t *place) {
    int64_t places[] = {line_clamp(line, *place - stride), *place,
                        line_clamp(line, *place + stride)};
    double x[3], y[3];
    for (int i = 0; i < 3; i++) {
        TRY(line.value(context, line.self, places[i], &y[i]));
        x[i] = (double)places[i];
        y[i] = log(y[i]);
    }
    double left = (y[1] - y[0]) / (x[1] - x[0]), right = (y[2] - y[1]) / (x[2] - x[1]);
    double vertex = (x[0] + x[1]) / 2 - left / (right - left) * (x[2] - x[0]) / 2;
    if (right > left && vertex > x[0] && vertex < x[2])
        return move_if_lower(context, line, llround(vertex), TIE, place);
    return MERCER_OK;
}

mercer_status lattice_descend(mercer_context *context, Line line, int64_t stride, int64_t *place) {
    int64_t start = *place;
    for (int64_t sign = 1; sign >= -1 && *place == start; sign -= 2) {
        int64_t before;
        do {
            before = *place;
            TRY(move_if_lower(context, line, before + sign * stride, WORTHWHILE, place));
        } while (*place != before);
    }
    return try_vertex(context, line, stride, place);
}

mercer_status lattice_scan(mercer_context *context, Line line, int64_t high, int64_t low,
                           int64_t stride, int64_t *place) {
    for (int64_t next = high; next >= low; next -= stride)
        TRY(move_if_lower(context, line, next, TIE, place));
    return MERCER_OK;
}
