#include "model/tuning/flats.h"

#include <math.h>

/* Curvatures below which the data says little about a parameter, and nothing. */
static const double UNSETTLED = 1, FLAT = 0.1;

/* In log evidence: not worth keeping a long length for. */
static const double SLIGHT_GAIN = 0.1;

static double curvature_of(const Search *search, const Summit *summit, int64_t k) {
    return summit->position.curvature[k * (search->count + 1)];
}

/* The logarithm of a length over its natural start. */
static double elongation(const FreeParameter *item, double theta) {
    return (theta - item->natural) / item->stretch;
}

double length_shortened(const FreeParameter *item, double theta, double most_elongation) {
    bool too_long = item->role == ROLE_LENGTH && elongation(item, theta) > most_elongation;
    return too_long ? item->natural + item->stretch * most_elongation : theta;
}

void summit_revive(const Search *search, Summit *summit) {
    for (int64_t k = 0; k < search->count; k++) {
        const FreeParameter *item = &search->items[k];
        double *theta = &summit->position.theta[k];
        if (curvature_of(search, summit, k) <= UNSETTLED)
            *theta = item->role == ROLE_AMPLITUDE ? fmax(*theta, item->natural)
                                                  : length_shortened(item, *theta, M_LN2);
    }
}

/* The evidence flattens as a length grows, so the climb ends before the bound. One evaluation tells
 * whether the long lengths that are flat, and those past an elongation, may as well be there. */
static mercer_status settle_lengths(mercer_context *context, Arena *arena, Search *search,
                                    double vast, Summit *summit) {
    Position settled = {0};
    ALLOCATE(context, arena, settled.theta, search->count);
    ALLOCATE(context, arena, settled.gradient, search->count);
    bool moved = false;
    for (int64_t k = 0; k < search->count; k++) {
        const FreeParameter *item = &search->items[k];
        double theta = summit->position.theta[k];
        double least = curvature_of(search, summit, k) <= FLAT ? log(3) : vast;
        bool idle = item->role == ROLE_LENGTH && elongation(item, theta) > least;
        settled.theta[k] = idle ? free_parameter_longest(item) : theta;
        moved |= settled.theta[k] != theta;
    }
    if (!moved)
        return MERCER_OK;
    BlockScore score;
    TRY(search_evaluate(context, search, &settled, &score));
    if (settled.value >
        summit->position.value - (search->pool.problem->literal ? 0 : SLIGHT_GAIN)) {
        summit->position.theta = settled.theta;
        summit->score = score;
    }
    return MERCER_OK;
}

mercer_status summit_settle(mercer_context *context, Arena *arena, Search *search, Summit *summit) {
    TRY(settle_lengths(context, arena, search, log(100), summit));
    return settle_lengths(context, arena, search, INFINITY, summit);
}
