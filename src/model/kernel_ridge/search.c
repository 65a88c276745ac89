#include "model/kernel_ridge/search.h"

#include "gram/operator.h"
#include "solve/lattice.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* The search's own lambdas, in powers of ten times K's weighted trace. */
    LAMBDAS_PER_DECADE = 4,
    LEAST_DECADE = -12,
    GREATEST_DECADE = 1,

    /* In steps of length, from where the data suggests. */
    SCAN_STRIDE = 2 * STEPS_PER_DOUBLING,
    SCAN_LONGEST = 2 * SCAN_STRIDE,
    SCAN_SHORTEST = -5 * SCAN_STRIDE,
    FOLLOW_STRIDE = 3, /* in steps, and in the search's own lambdas */

    /* Distinct rows. Eight trials on a quarter of the rows cost half of the final solve. */
    SCAN_ROWS = 500,
    ALWAYS_ROWS = 3000,
    MOST_ROWS = 10000,
    ROWS_SHARE = 4,
    GROWTH = 3,

    MOST_TARGETS = 64 /* until the lengths are chosen */
};

/* Few rows are often fitted as well by any small lambda, but more will need the largest of them.
 * So on a sample, a tenth of the lambda must lower the error by this share. */
static const double CAUTION_PER_DECADE = 4e-3;

typedef struct Walk {
    RidgeSearch *search;
    Trials trials;
    bool own_lambdas;
    double mean_diagonal; /* of the weighted K */
    int64_t step, place;
    double slope; /* of the valley: places for each step */
} Walk;

static mercer_status measure_trace(mercer_context *context, Arena *arena, const RidgeSearch *search,
                                   double *trace) {
    const Population *population = search->population;
    const WeightedRows *rows = &population->repeats.all;
    Program program;
    Operator k;
    const Basis *basis;
    TRY(free_parameters_program(context, arena, &search->candidates.free, search->candidates.base,
                                &program));
    TRY(gram_operator_computed(context, arena, &program, rows->x, &k, &basis));
    double weight = 0;
    for (int64_t i = 0; i < k.size; i++) {
        *trace += (rows->weights ? rows->weights[i] : 1) * fabs(k.diagonal[i]);
        weight += rows->weights ? rows->weights[i] : 1;
    }
    if (!isfinite(*trace * pow(10, GREATEST_DECADE)))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the kernel's weighted values overflow");
    *trace = *trace > 0 ? *trace : weight;
    return MERCER_OK;
}

static mercer_status lay_out_lambdas(mercer_context *context, Arena *arena, Walk *walk) {
    Candidates *c = &walk->search->candidates;
    Arena scratch = {0};
    double trace = 0, *lambdas;
    TRY(arena_finish(&scratch, measure_trace(context, &scratch, walk->search, &trace)));
    walk->mean_diagonal = trace / (double)walk->search->population->size;
    walk->own_lambdas = !c->lambdas;
    if (!walk->own_lambdas)
        return MERCER_OK;
    c->lambda_count = (GREATEST_DECADE - LEAST_DECADE) * LAMBDAS_PER_DECADE + 1;
    ALLOCATE(context, arena, lambdas, c->lambda_count);
    for (int64_t k = 0; k < c->lambda_count; k++)
        lambdas[k] = trace * pow(10, LEAST_DECADE + (double)k / LAMBDAS_PER_DECADE);
    c->lambdas = lambdas;
    return MERCER_OK;
}

static mercer_status lambda_loss(mercer_context *context, void *self, int64_t place, double *loss) {
    Walk *walk = self;
    return trials_loss(context, &walk->trials, walk->step, place, loss);
}

static Line lambda_line(Walk *walk) {
    return (Line){lambda_loss, walk, 0, walk->search->candidates.lambda_count - 1};
}

/* The loss at the best lambda. Larger ones come first, and so win ties. */
static mercer_status profile_loss(mercer_context *context, void *self, int64_t step, double *loss) {
    Walk *walk = self;
    if (!trials_best_at(&walk->trials, step)) {
        Line line = lambda_line(walk);
        int64_t stride = walk->own_lambdas ? LAMBDAS_PER_DECADE : 1, place = line.high;
        walk->step = step;
        TRY(lattice_scan(context, line, line.high, 0, stride, &place));
        TRY(lattice_descend(context, line, stride, &place));
    }
    *loss = trials_best_at(&walk->trials, step)->loss;
    return MERCER_OK;
}

static mercer_status valley_loss(mercer_context *context, void *self, int64_t step, double *loss) {
    Walk *walk = self;
    int64_t place = walk->place + llround(walk->slope * (double)(step - walk->step));
    return trials_loss(context, &walk->trials, step, line_clamp(lambda_line(walk), place), loss);
}

static Line length_line(Walk *walk,
                        mercer_status (*loss)(mercer_context *, void *, int64_t, double *)) {
    const Candidates *c = &walk->search->candidates;
    return (Line){loss, walk, c->least_step, c->most_step};
}

/* The step at which the lengths are this multiple of what the data suggests. */
static int64_t step_of_multiple(const Candidates *c, double multiple) {
    for (int64_t k = 0; k < c->free.count; k++) {
        const FreeParameter *item = &c->free.items[k];
        if (item->stretch != 0)
            return llround(((item->natural - c->base[k]) / item->stretch + log(multiple)) *
                           STEPS_PER_DOUBLING / M_LN2);
    }
    return 0;
}

static void move_to_best(Walk *walk) {
    walk->step = walk->trials.best->step;
    walk->place = walk->trials.best->place;
}

static mercer_status scan(mercer_context *context, Walk *walk, bool last) {
    Line line = length_line(walk, profile_loss);
    int64_t step = 0, centre = step_of_multiple(&walk->search->candidates, 1);
    if (walk->search->scan)
        TRY(lattice_scan(context, line, centre + SCAN_LONGEST, centre + SCAN_SHORTEST, SCAN_STRIDE,
                         &step));
    TRY(lattice_descend(context, line, STEPS_PER_DOUBLING, &step));
    if (last)
        TRY(lattice_descend(context, line, 1, &step));

    const Trial *shorter = NULL, *longer = NULL;
    for (int64_t gap = 2; gap <= SCAN_STRIDE; gap++) {
        shorter = shorter ? shorter : trials_best_at(&walk->trials, step - gap);
        longer = longer ? longer : trials_best_at(&walk->trials, step + gap);
    }
    if (shorter && longer)
        walk->slope =
            (double)(longer->place - shorter->place) / (double)(longer->step - shorter->step);
    move_to_best(walk);
    return MERCER_OK;
}

/* In few columns, more rows can resolve detail that was noise to `fewer_rows`. That is a minimum
 * of its own, at lengths just under their spacing. */
static mercer_status probe_detail(mercer_context *context, Walk *walk, int64_t fewer_rows) {
    const Candidates *c = &walk->search->candidates;
    double d = (double)c->free.count;
    if (d == 1 && c->free.items[0].column == ALL_COLUMNS)
        d = (double)walk->trials.sample.x.columns;
    int64_t step = step_of_multiple(c, 2.5 / sqrt(d) * pow((double)fewer_rows, -1 / d)), place = 0;
    step = max_int64(step, c->least_step);
    while (place + 1 < c->lambda_count && c->lambdas[place] < walk->mean_diagonal / 20)
        place++;
    double loss = 0;
    if (step <= walk->step - SCAN_STRIDE)
        TRY(trials_loss(context, &walk->trials, step, place, &loss));
    move_to_best(walk);
    return MERCER_OK;
}

static mercer_status follow(mercer_context *context, Walk *walk, int64_t fewer_rows) {
    int64_t stride = walk->own_lambdas ? FOLLOW_STRIDE : 1, step = 0;
    TRY(trials_add(context, &walk->trials, walk->step, walk->place));
    if (walk->search->scan)
        TRY(probe_detail(context, walk, fewer_rows));
    for (bool far = true; far;) {
        TRY(lattice_descend(context, lambda_line(walk), stride, &walk->place));
        step = walk->step;
        TRY(lattice_descend(context, length_line(walk, valley_loss), FOLLOW_STRIDE, &step));
        int64_t before = walk->step;
        move_to_best(walk);
        far = llabs(step - before) > FOLLOW_STRIDE && walk->step != before;
    }
    return MERCER_OK;
}

/* Starts the trials on another sample. */
static mercer_status take_sample(mercer_context *context, Walk *walk, int64_t rows,
                                 int64_t most_targets, int64_t lambdas_per_step) {
    Trials *trials = &walk->trials;
    arena_release(&trials->opened);
    *trials = (Trials){trials->arena,
                       &walk->search->candidates,
                       walk->search->population,
                       .lambdas_per_step = lambdas_per_step,
                       .span = trials->span,
                       .expected = 8 * lambdas_per_step};
    if (walk->own_lambdas && rows < trials->population->size)
        trials->caution = CAUTION_PER_DECADE / LAMBDAS_PER_DECADE;
    return sample_draw(context, trials->arena, trials->population, rows, most_targets,
                       &trials->sample);
}

static int64_t largest_sample(mercer_context *context, const Population *population) {
    int64_t size = population->size, targets = population->repeats.all.y.columns;
    int64_t rows = min_int64(size, min_int64(max_int64(size / ROWS_SHARE, ALWAYS_ROWS), MOST_ROWS));
    while (rows > SCAN_ROWS / 4 &&
           mercer_context_check_memory(context, holdout_bytes(rows, targets, rows / 2), "") !=
               MERCER_OK)
        rows = rows * 3 / 4;
    return rows;
}

/* Progress is shared out by the cube of the rows. */
static mercer_status climb_samples(mercer_context *context, Walk *walk, Span whole, int64_t most) {
    const Candidates *c = &walk->search->candidates;
    int64_t rows = 2 * most > 3 * (int64_t)SCAN_ROWS ? SCAN_ROWS : most;
    int64_t path = walk->own_lambdas ? GREATEST_DECADE - LEAST_DECADE + 3 : c->lambda_count;
    double done = fmin(1, 10 * pow((double)rows / (double)most, 3)) / (rows < most ? 2 : 1);
    walk->trials.span = span_part(whole, 0, done);
    TRY(take_sample(context, walk, rows, MOST_TARGETS, path));
    TRY(scan(context, walk, rows == most));
    while (rows < most) {
        int64_t fewer = rows;
        for (rows = most; 2 * (rows / GROWTH) > 3 * fewer;)
            rows /= GROWTH;
        double next = done + (1 - done) * pow((double)rows / (double)most, 3);
        walk->trials.span = span_part(whole, done, next);
        done = next;
        TRY(take_sample(context, walk, rows, MOST_TARGETS, 1));
        TRY(follow(context, walk, fewer));
    }
    return MERCER_OK;
}

/* Keeps, for each target, the last trial's lambda if that is its best so far or its given one. */
static void keep_for_targets(const Walk *walk, double *least, RidgeChoice *choice) {
    const Trials *trials = &walk->trials;
    const double *given = walk->search->target_lambdas;
    double lambda = trials->candidates->lambdas[trials->last->place];
    int64_t t = trials->sample.targets.count;
    choice->best = (Trial){walk->step, walk->place, .error = 0};
    for (int64_t j = 0; j < t; j++) {
        if (given ? given[j] == lambda : trials->count == 1 || trials->errors[j] < least[j]) {
            least[j] = trials->errors[j];
            choice->target_lambdas[j] = lambda;
        }
        choice->best.error += least[j] / (double)t;
        choice->best.rmse += trials->population->units[j] * sqrt(least[j]) / (double)t;
    }
}

/* Every lambda, for all targets, at the chosen lengths. Each lambda that some target takes will
 * cost the fit a factorisation, so half of the search's own are left out. */
static mercer_status sweep(mercer_context *context, Walk *walk, int64_t rows, RidgeChoice *choice) {
    const RidgeSearch *search = walk->search;
    int64_t count = search->candidates.lambda_count, stride = walk->own_lambdas ? 2 : 1;
    TRY(take_sample(context, walk, rows, INT64_MAX, divide_up(count, stride)));
    Trials *trials = &walk->trials;
    trials->expected = trials->lambdas_per_step;
    double *least = NULL;
    if (search->per_target || search->target_lambdas) {
        ALLOCATE(context, trials->arena, least, trials->sample.targets.count);
        ALLOCATE(context, trials->arena, choice->target_lambdas, trials->sample.targets.count);
    }
    for (int64_t place = count - 1; place >= 0; place -= stride) {
        TRY(trials_add(context, trials, walk->step, place));
        if (least)
            keep_for_targets(walk, least, choice);
    }
    return MERCER_OK;
}

static mercer_status run(mercer_context *context, Arena *arena, Walk *walk, RidgeChoice *choice) {
    const RidgeSearch *search = walk->search;
    const Candidates *c = &search->candidates;
    Span whole = progress_current_span(context);
    bool fixed_lengths = c->least_step == c->most_step, grid = fixed_lengths && c->lambdas;
    bool each_target = search->per_target || search->target_lambdas;
    bool many_targets = search->population->repeats.all.y.columns > MOST_TARGETS;
    int64_t rows = grid ? search->population->size : largest_sample(context, search->population);
    TRY(lay_out_lambdas(context, arena, walk));

    bool climbs = !grid && !(fixed_lengths && each_target);
    double share = !climbs ? 0 : each_target || many_targets ? 0.5 : 1;
    if (climbs)
        TRY(climb_samples(context, walk, span_part(whole, 0, share), rows));
    walk->trials.span = span_part(whole, share, 1);
    if (grid || each_target) {
        TRY(sweep(context, walk, rows, choice));
    } else if (many_targets) {
        TRY(take_sample(context, walk, rows, INT64_MAX, 1));
        TRY(trials_add(context, &walk->trials, walk->step, walk->place));
        TRY(lattice_descend(context, lambda_line(walk), walk->own_lambdas ? FOLLOW_STRIDE : 1,
                            &walk->place));
    }
    if (!each_target)
        choice->best = *walk->trials.best;
    choice->trials = walk->trials.last;
    choice->rows = walk->trials.sample.rows;
    return MERCER_OK;
}

mercer_status ridge_search(mercer_context *context, Arena *arena, RidgeSearch *search,
                           RidgeChoice *choice) {
    Walk walk = {search, .trials.arena = arena};
    *choice = (RidgeChoice){0};
    candidates_set_steps(&search->candidates);
    return arena_finish(&walk.trials.opened, run(context, arena, &walk, choice));
}
