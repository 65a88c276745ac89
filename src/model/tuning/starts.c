/* Where to climb from. The evidence has poor summits where all is noise and where every row stands
 * alone, and one for each period that nearly fits. */
#include "base/random.h"
#include "kernel/periodogram.h"
#include "model/tuning/search.h"

#include <math.h>
#include <string.h>

enum {
    MOST_SCAN_STEPS = 24,
    MOST_SCANNED_TERMS = 8,
    MOST_CLIMBED_PERIODS = 4, /* with more, candidates are compared as they stand */
    PERIOD_EVALUATIONS = 8
};

static const double SCAN_RATIO = 4, HARMONIC_TOLERANCE = 0.03;

/* How much higher a later summit must be to replace an earlier one, so that a written start counts.
 */
static const double CLEARLY_HIGHER = 0.05;

typedef struct Explorer {
    Search *search;
    Summit trial;
    double *natural;           /* the start that the data suggests, as it improves */
    const Periods *candidates; /* for each parameter */
    double *base;              /* what it was when the current scan began */
} Explorer;

static void copy_theta(const Search *search, const double *source, double *destination) {
    memcpy(destination, source, (size_t)search->count * sizeof *source);
}

static bool is_open_period(const FreeParameter *item) {
    return item->role == ROLE_PERIOD && item->start == item->natural;
}

static mercer_status choose_period(mercer_context *context, Explorer *explorer, int64_t k,
                                   const Periods *candidates, AscentLimits limits) {
    double *theta = explorer->trial.position.theta;
    double highest = -INFINITY;
    for (int c = 0; c <= candidates->count; c++) {
        copy_theta(explorer->search, explorer->natural, theta);
        double start =
            c < candidates->count ? log(candidates->values[c]) : explorer->search->items[k].natural;
        theta[k] = start = search_clamp(explorer->search, k, start);
        TRY(search_climb(context, explorer->search, limits, &explorer->trial));
        if (explorer->trial.position.value > highest + CLEARLY_HIGHER) {
            highest = explorer->trial.position.value;
            explorer->natural[k] = start;
        }
    }
    return MERCER_OK;
}

/* The periods of one column start at different peaks. Then each tries all its candidates. */
static mercer_status choose_periods(mercer_context *context, Arena *arena, Explorer *explorer,
                                    double gain) {
    const Search *search = explorer->search;
    Periods *candidates;
    ALLOCATE(context, arena, candidates, search->count);
    explorer->candidates = candidates;
    int64_t open = 0;
    for (int64_t k = 0; k < search->count; k++) {
        const FreeParameter *item = &search->items[k];
        if (!is_open_period(item))
            continue;
        open++;
        candidates[k] = (Periods){.low = exp(item->low), .high = exp(item->high)};
        TRY(periodogram_find(context, matrix_columns(search->pool.problem->data.x, item->column, 1),
                             search->pool.y, &candidates[k]));
        int earlier = 0;
        for (const FreeParameter *other = search->items; other < item; other++)
            earlier += is_open_period(other) && other->column == item->column;
        if (candidates[k].count > 0)
            explorer->natural[k] =
                search_clamp(search, k, log(candidates[k].values[earlier % candidates[k].count]));
    }
    AscentLimits limits = {gain, open > MOST_CLIMBED_PERIODS ? 1 : PERIOD_EVALUATIONS};
    for (int64_t k = 0; k < search->count; k++)
        if (candidates[k].count > 0)
            TRY(choose_period(context, explorer, k, &candidates[k], limits));
    return MERCER_OK;
}

/* `base` with one term's lengths multiplied by exp(shift), and perhaps with most of the variance
 * moved to the noise. */
static void make_probe(const Search *search, const double *base, int term, double shift, bool noisy,
                       double *theta) {
    for (int64_t k = 0; k < search->count; k++) {
        const FreeParameter *item = &search->items[k];
        theta[k] = base[k] + (item->term == term ? item->stretch * shift : 0);
        if (item->role == ROLE_AMPLITUDE)
            theta[k] = item->natural + (!noisy                       ? 0
                                        : search_is_noise(search, k) ? log(7)
                                                                     : log(0.3));
        theta[k] = search_clamp(search, k, theta[k]);
    }
}

/* The logarithm of how far a term's lengths can shrink until all are at their bounds. */
static double room_to_shrink(const Search *search, const double *theta, int term) {
    double room = 0;
    for (int64_t k = 0; k < search->count; k++) {
        const FreeParameter *item = &search->items[k];
        double own = (theta[k] - (item->stretch > 0 ? item->low : item->high)) / item->stretch;
        if (item->term == term && item->role == ROLE_LENGTH)
            room = fmax(room, own);
    }
    return room;
}

/* Shortens one term's lengths step by step, and keeps the best. */
static mercer_status scan_term(mercer_context *context, Explorer *explorer, int term) {
    Search *search = explorer->search;
    Position probe = {.theta = explorer->trial.position.theta};
    copy_theta(search, explorer->natural, explorer->base);
    double room = room_to_shrink(search, explorer->base, term);
    double stride = fmax(log(SCAN_RATIO), room / MOST_SCAN_STEPS);
    double highest = -INFINITY;
    for (int step = 0; step == 0 || (step + 0.9) * stride < room; step++) {
        for (int noisy = 0; noisy <= search->pool.problem->noise.fitted; noisy++) {
            BlockScore score;
            make_probe(search, explorer->base, term, -step * stride, noisy, probe.theta);
            TRY(search_evaluate(context, search, &probe, &score));
            if (probe.value > highest + CLEARLY_HIGHER) {
                highest = probe.value;
                copy_theta(search, probe.theta, explorer->natural);
            }
        }
    }
    return MERCER_OK;
}

/* From the right, where the shortest lengths start. */
static mercer_status scan_lengths(mercer_context *context, Explorer *explorer) {
    int term = -1, scanned = 0;
    for (int64_t k = explorer->search->count - 1; k >= 0 && scanned < MOST_SCANNED_TERMS; k--) {
        const FreeParameter *item = &explorer->search->items[k];
        if (item->role == ROLE_LENGTH && item->term != term) {
            term = item->term;
            scanned++;
            TRY(scan_term(context, explorer, term));
        }
    }
    return MERCER_OK;
}

/* Within the bounds, but not where the evidence is flat. A period stays, as no other would fit. */
static void draw_start(const mercer_context *context, const Explorer *explorer, int restart,
                       double *theta) {
    const Search *search = explorer->search;
    Random random = random_stream(context, RANDOM_SEARCH, restart);
    for (int64_t k = 0; k < search->count; k++) {
        double reach = search->items[k].role == ROLE_PERIOD ? 0 : log(100);
        double low = search_clamp(search, k, explorer->natural[k] - reach);
        double high = search_clamp(search, k, explorer->natural[k] + reach / 2);
        theta[k] = low + (high - low) * random_uniform(&random);
    }
}

/* Climbs from the trial's position, and makes its summit the best if it is. */
static mercer_status challenge(mercer_context *context, Explorer *explorer, AscentLimits limits,
                               Summit *best) {
    Summit *trial = &explorer->trial;
    TRY(search_climb(context, explorer->search, limits, trial));
    if (trial->position.value <= best->position.value + CLEARLY_HIGHER)
        return MERCER_OK;
    position_copy(explorer->search->count, &trial->position, &best->position);
    best->score = trial->score;
    best->converged = trial->converged;
    return MERCER_OK;
}

/* A multiple of the true period fits nearly as well, and may have led after the few steps that each
 * candidate gets. So the strongest peak has a full climb wherever a relative of it won. */
static mercer_status try_fundamentals(mercer_context *context, Explorer *explorer,
                                      AscentLimits limits, Summit *best) {
    const Search *search = explorer->search;
    double *theta = explorer->trial.position.theta;
    for (int64_t k = 0; k < search->count; k++) {
        if (explorer->candidates[k].count == 0)
            continue;
        double excess = best->position.theta[k] - log(explorer->candidates[k].values[0]);
        double whole = log(round(exp(fabs(excess))));
        if (!(whole > 0 && fabs(fabs(excess) - whole) < HARMONIC_TOLERANCE))
            continue;
        copy_theta(search, best->position.theta, theta);
        theta[k] = search_clamp(search, k, theta[k] - copysign(whole, excess));
        TRY(challenge(context, explorer, limits, best));
    }
    return MERCER_OK;
}

static mercer_status explore(mercer_context *context, Arena *arena, Search *search,
                             AscentLimits limits, int restarts, Summit *best) {
    Explorer explorer = {.search = search};
    Summit *trial = &explorer.trial;
    TRY(position_create(context, arena, search->count, &trial->position));
    ALLOCATE(context, arena, explorer.natural, search->count);
    ALLOCATE(context, arena, explorer.base, search->count);
    for (int64_t k = 0; k < search->count; k++)
        explorer.natural[k] = search->items[k].role == ROLE_PERIOD ? search->items[k].start
                                                                   : search->items[k].natural;
    TRY(choose_periods(context, arena, &explorer, limits.gain));
    for (int64_t k = 0; k < search->count; k++)
        best->position.theta[k] =
            search->items[k].role == ROLE_PERIOD ? explorer.natural[k] : search->items[k].start;
    TRY(scan_lengths(context, &explorer));
    bool differs = false;
    for (int64_t k = 0; k < search->count; k++)
        differs |= explorer.natural[k] != best->position.theta[k];
    TRY(search_climb(context, search, limits, best));

    for (int restart = !differs; restart <= restarts; restart++) {
        copy_theta(search, explorer.natural, trial->position.theta);
        if (restart > 0)
            draw_start(context, &explorer, restart, trial->position.theta);
        TRY(challenge(context, &explorer, limits, best));
    }
    return try_fundamentals(context, &explorer, limits, best);
}

mercer_status search_explore(mercer_context *context, Search *search, AscentLimits limits,
                             int restarts, Summit *best) {
    Arena arena = {0};
    return arena_finish(&arena, explore(context, &arena, search, limits, restarts, best));
}
