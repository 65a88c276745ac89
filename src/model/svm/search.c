/* A pattern search on a lattice of lengths and costs, judged by cross-validation. Long strides on a
 * sample find the region, and short ones on all rows find the place.
 *
 * Costs are in units of the rows' spread in feature space. That makes them free of the kernel's
 * size, and turns the valley along which C grows with the length towards an axis. */
#include "model/svm/search.h"

#include "base/options.h"
#include "base/random.h"
#include "kernel/coordinates.h"
#include "model/folds.h"
#include "model/svm/folds.h"
#include "model/svm/lengths.h"

#include <math.h>
#include <string.h>

/* Lengths are sqrt(2)^length, and costs 2^cost. */
typedef struct Site {
    int length, cost;
} Site;

enum {
    SHORTEST = -14,
    LONGEST = 10,
    CHEAPEST = -8,
    DEAREST = 14,
    FIRST_COST = 2,
    SAMPLE_ROWS = 2000,
    SAMPLE_ROWS_PER_CLASS = 150,
    SPREAD_PAIRS = 24,
    STEPS_PER_ROW = 200, /* a trial that needs more is judged as it stands */
    USUAL_TRIALS = 16
};

static const Site LONG_STRIDES[] = {{0, 2}, {0, -2}, {-2, 0}, {2, 0}, {2, 2}, {-2, -2}, {0}};
static const Site SHORT_STRIDES[] = {{-1, 0}, {1, 0}, {0, 1}, {0, -1}, {1, 1}, {0}};

/* A smaller gain is no reason to move: as a share of the loss, and in rows of classes. */
static const double LEAST_GAIN = 0.002, LEAST_GAIN_IN_ROWS = 0.2;

/* These follow the target's deviation in regression. */
static const double TOLERANCE = 1e-3, TRIAL_TOLERANCE = 1e-2, EPSILON = 0.05;

typedef struct Trial {
    Site site;
    double c;
    Verdict verdict;
} Trial;

typedef struct Search {
    mercer_context *context;
    const KernelData *data;
    Lengths lengths;
    mercer_svm_options options;
    bool open_cost;
    double target_unit, mean_weight;
    int trials;

    /* Of one stage. */
    Folded *folded;
    bool tried[LONGEST - SHORTEST + 1][DEAREST - CHEAPEST + 1];
    int stage_trials;
    Trial best;
    Matrix best_decisions; /* without data if they are not wanted */

    /* At one length. */
    Arena kernel_arena;
    SharedKernel kernel;
    int length;
    double cost_unit; /* 0 while there is no kernel */
} Search;

/* Half the mean squared distance in feature space, of a few random pairs of rows. */
static mercer_status measure_spread(Search *s, double *spread) {
    const Classes *classes = &s->folded->classes;
    Random random = random_stream(s->context, RANDOM_SEARCH, 0);
    Machine difference = {.coefficients = (double[]){1, -1}};
    *spread = 0;
    for (int pair = 0; pair < SPREAD_PAIRS; pair++) {
        int64_t rows[2];
        double ends[2];
        for (int side = 0; side < 2; side++)
            rows[side] = classes->rows[random_below(&random, classes->starts[classes->count])];
        TRY(machine_decide(s->context, &s->kernel, (MachineRows){2, rows}, &difference, rows, 2,
                           ends));
        *spread += fabs(ends[0] - ends[1]) / (2 * SPREAD_PAIRS);
    }
    return MERCER_OK;
}

static mercer_status set_length(Search *s, int length) {
    if (s->cost_unit > 0 && s->length == length)
        return MERCER_OK;
    mercer_context *context = s->context;
    Arena *arena = &s->kernel_arena;
    const mercer_kernel *kernel;
    Program *program;
    double spread;
    arena_release(arena);
    ALLOCATE(context, arena, program, 1);
    TRY(lengths_kernel(context, arena, &s->lengths, s->data, exp2(length / 2.0), &kernel));
    TRY(program_lower(context, arena, kernel, s->data->x.columns, program));
    TRY(program_check_domain(context, program, "x", s->data->x));
    TRY(shared_kernel_prepare(context, arena, program, s->folded->x, &s->kernel));
    TRY(measure_spread(s, &spread));
    s->length = length;
    s->cost_unit = s->target_unit / s->mean_weight / (isnormal(spread) ? spread : 1);
    return MERCER_OK;
}

static bool is_new(const Search *s, Site site) {
    return site.length >= SHORTEST && site.length <= LONGEST && site.cost >= CHEAPEST &&
           site.cost <= DEAREST && (s->lengths.open || site.length == 0) &&
           (s->open_cost || site.cost == FIRST_COST) &&
           !s->tried[site.length - SHORTEST][site.cost - CHEAPEST];
}

static double loss_to_beat(const Search *s) {
    const Classes *classes = &s->folded->classes;
    double rows = (double)classes->starts[classes->count];
    return s->best.verdict.loss * (1 - LEAST_GAIN) -
           (classes->count > 1) * LEAST_GAIN_IN_ROWS / rows;
}

/* Makes the site the best, if it is. */
static mercer_status visit(Search *s, Site site) {
    if (!is_new(s, site))
        return MERCER_OK;
    s->tried[site.length - SHORTEST][site.cost - CHEAPEST] = true;
    double done = -expm1(-2.0 * s->stage_trials / USUAL_TRIALS);
    TRY(progress_span(s->context, done, done));
    TRY(set_length(s, site.length));
    if (s->open_cost)
        s->options.c = ldexp(s->cost_unit, site.cost);
    Trial trial = {site, s->options.c};
    TRY(folded_try(s->context, s->folded, &s->kernel, &s->options, &trial.verdict));
    s->trials++;
    if (s->stage_trials++ > 0 && !(trial.verdict.loss < loss_to_beat(s)))
        return MERCER_OK;
    s->best = trial;
    if (s->best_decisions.data)
        matrix_copy(s->folded->decisions, s->best_decisions);
    return MERCER_OK;
}

/* Goes along each stride until `patience` sites in a row are no better, while any of them helps. */
static mercer_status descend(Search *s, const Site *strides, int patience) {
    for (double before = INFINITY; s->best.verdict.loss < before;) {
        before = s->best.verdict.loss;
        for (const Site *stride = strides; stride->length || stride->cost; stride++) {
            for (int reach = 1; reach <= patience; reach++) {
                Trial from = s->best;
                TRY(visit(s, (Site){from.site.length + reach * stride->length,
                                    from.site.cost + reach * stride->cost}));
                reach = s->best.verdict.loss < from.verdict.loss ? 0 : reach;
            }
        }
    }
    return MERCER_OK;
}

static mercer_status begin_stage(Search *s, Folded *folded, const char *name) {
    const Classes *classes = &folded->classes;
    s->folded = folded;
    s->stage_trials = 0;
    s->cost_unit = 0;
    s->options.max_steps = STEPS_PER_ROW * (double)classes->starts[classes->count];
    memset(s->tried, 0, sizeof s->tried);
    TRY(progress_begin(s->context, name));
    return visit(s, s->best.site);
}

/* Fine detail shows only at short lengths, with no slope to lead there. */
static mercer_status survey(Search *s, Folded *folded) {
    TRY(begin_stage(s, folded, "searching"));
    for (int length = -2; length >= -8; length -= 2)
        TRY(visit(s, (Site){length, FIRST_COST}));
    return descend(s, LONG_STRIDES, 2);
}

static mercer_status explore(Search *s, Arena *arena, Folded *all) {
    const Classes *classes = &all->classes;
    int64_t rows = max_int64(SAMPLE_ROWS, SAMPLE_ROWS_PER_CLASS * classes->count);
    bool sampled =
        2 * classes->starts[classes->count] > 3 * rows && !kernel_is_precomputed(s->lengths.kernel);
    if (sampled) {
        Folded *sample;
        ALLOCATE(s->context, arena, sample, 1);
        TRY(folded_sample(s->context, arena, all, rows, sample));
        TRY(survey(s, sample));
        TRY(progress_end(s->context));
    }
    TRY(matrix_duplicate(s->context, arena, all->decisions, &s->best_decisions));
    TRY(sampled ? begin_stage(s, all, "refining") : survey(s, all));
    TRY(descend(s, SHORT_STRIDES, 1));
    return progress_end(s->context);
}

static mercer_status report(const Search *s, const Folded *folded, int64_t units, bool grouped,
                            State *state) {
    mercer_context *context = s->context;
    const char *searched = !s->open_cost ? "length" : s->lengths.open ? "C and length" : "C";
    TRY(state_set(context, state, "searched",
                  json_sprintf("%s, in %d trials", searched, s->trials)));
    TRY(state_set(context, state, "validation",
                  json_sprintf("%d of %d folds%s; optimistic, as they chose the settings",
                               folded->fold_count, (int)min_int64(units, SVM_FOLDS),
                               grouped ? " of whole groups" : "")));
    return state_set(context, state,
                     folded->classes.count > 1 ? "validation_accuracy" : "validation_rmse",
                     number_or_null(s->best.verdict.score));
}

static mercer_status run(Search *s, Arena *arena, const int64_t *groups, const Classes *classes,
                         State *state) {
    mercer_context *context = s->context;
    Units units;
    Folded *all;
    ALLOCATE(context, arena, all, 1);
    *all = (Folded){s->data->x, *classes};
    TRY(units_find(context, arena, all->x, groups, &units));
    if (*units.note)
        TRY(state_add_note(context, state, "%s", units.note));
    if (units.groups.count >= 2 && classes->starts[classes->count] >= 2 * classes->count) {
        TRY(folded_deal(context, arena, all->x, classes, &units.groups, all));
        TRY(explore(s, arena, all));
        return report(s, all, units.groups.count, groups != NULL, state);
    }
    s->folded = all;
    TRY(set_length(s, 0));
    s->best.c = s->open_cost ? ldexp(s->cost_unit, FIRST_COST) : s->options.c;
    return state_add_note(context, state,
                          "There are too few distinct rows or groups to hold any out, so C and "
                          "the kernel's length were not searched.");
}

static void measure_rows(Search *s, const Classes *classes) {
    int64_t rows = classes->starts[classes->count];
    double mean, deviation;
    matrix_column_moments(mercer_matrix_float64(classes->weights, rows, 1), NULL, &s->mean_weight,
                          &deviation);
    matrix_column_moments(mercer_matrix_float64(classes->targets, rows, 1), classes->weights, &mean,
                          &deviation);
    s->target_unit = classes->count == 1 && deviation > 0 ? deviation : 1;
}

mercer_status svm_choose(mercer_context *context, Arena *arena, KernelData *data,
                         const int64_t *groups, const Classes *classes, State *state,
                         SvmChoice *choice) {
    mercer_svm_options *options = &choice->options;
    Search s = {context, data, .best.site = {0, FIRST_COST}};
    measure_rows(&s, classes);
    if (isnan(options->epsilon))
        options->epsilon = options->type == MERCER_EPSILON_SVR ? EPSILON * s.target_unit : 0;
    if (isnan(options->tolerance))
        options->tolerance = TOLERANCE * s.target_unit;
    if (isnan(options->c) && !svm_has_cost(options->type))
        options->c = 1;
    s.open_cost = isnan(options->c);
    s.options = *options;
    s.options.tolerance = TRIAL_TOLERANCE * s.target_unit;
    TRY(options_save(context, mercer_svm_option_table(), options, state));
    TRY(lengths_find(context, arena, choice->kernel, data, &s.lengths));
    if (options->type != MERCER_ONE_CLASS && (s.open_cost || s.lengths.open)) {
        TRY(arena_finish(&s.kernel_arena, run(&s, arena, groups, classes, state)));
        options->c = s.best.c;
        TRY(state_set(context, state, "C", json_real(options->c)));
    }
    if (isfinite(s.best.verdict.loss))
        choice->decisions = s.best_decisions;
    return s.lengths.open ? lengths_kernel(context, arena, &s.lengths, data,
                                           exp2(s.best.site.length / 2.0), &choice->kernel)
                          : MERCER_OK;
}
