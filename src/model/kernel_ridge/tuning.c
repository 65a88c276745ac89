#include "model/kernel_ridge/tuning.h"

#include "base/copies.h"
#include "gram/features/map.h"
#include "kernel/coordinates.h"
#include "model/tuning/tuning.h"
#include "solve/regularised.h"

#include <math.h>
#include <stdlib.h>

enum {
    EVIDENCE_TARGETS = 64
};

mercer_status grid_check(mercer_context *context, const mercer_grid *grid) {
    REQUIRE(context, grid);
    REQUIRE(context, grid->kernels);
    if (grid->kernel_count < 1 || (grid->lambdas ? grid->lambda_count < 1 : grid->lambda_count))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "the grid has no %s",
                    grid->kernel_count < 1 ? "kernels" : "lambdas");
    for (int64_t k = 0; k < grid->kernel_count; k++) {
        REQUIRE(context, grid->kernels[k]);
        if (kernel_is_precomputed(grid->kernels[k]) != kernel_is_precomputed(grid->kernels[0]))
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "the grid mixes precomputed kernels with others");
    }
    for (int64_t k = 0; k < grid->lambda_count; k++)
        if (!(grid->lambdas[k] >= 0 && isfinite(grid->lambdas[k])))
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "the grid has the lambda %g, but each must be finite and 0 or more",
                        grid->lambdas[k]);
    return MERCER_OK;
}

/* The distinct lambdas that were given in any way, rising. */
static mercer_status list_lambdas(mercer_context *context, Arena *arena, const RidgeTuning *tuning,
                                  Candidates *c) {
    const mercer_kernel_ridge_options *options = tuning->options;
    Matrix given = mercer_matrix_float64(&options->lambda, !isnan(options->lambda), 1);
    if (tuning->grid->lambdas)
        given = mercer_matrix_float64(tuning->grid->lambdas, tuning->grid->lambda_count, 1);
    else if (options->target_lambdas)
        given = mercer_matrix_float64(options->target_lambdas, tuning->data->y.columns, 1);
    if (given.rows == 0)
        return MERCER_OK;
    TRY(matrix_duplicate(context, arena, given, &given));
    double *lambdas = given.data;
    sort_numbers(lambdas, given.rows);
    for (int64_t k = 0; k < given.rows; k++)
        if (k == 0 || lambdas[k] > lambdas[c->lambda_count - 1])
            lambdas[c->lambda_count++] = lambdas[k];
    c->lambdas = lambdas;
    return MERCER_OK;
}

static mercer_status prepare_search(mercer_context *context, Arena *arena,
                                    const RidgeTuning *tuning, const mercer_kernel *kernel,
                                    RidgeSearch *search) {
    Candidates *c = &search->candidates;
    TRY(free_parameters_find(context, arena, kernel, tuning->seen, (FreeOptions){0}, &c->free));
    ALLOCATE(context, arena, c->base, c->free.count);
    for (int64_t k = 0; k < c->free.count; k++)
        c->base[k] = c->free.items[k].start;
    TRY(list_lambdas(context, arena, tuning, c));
    search->scan = c->free.count > 0;
    search->target_lambdas = tuning->grid->lambdas ? NULL : tuning->options->target_lambdas;
    search->per_target = tuning->options->per_target && c->lambda_count != 1 &&
                         tuning->data->y.columns > 1 && !search->target_lambdas;
    return MERCER_OK;
}

/* Lengths that differ only because they follow each column's spread count as one. */
static mercer_status is_one_length(mercer_context *context, Arena *arena, KernelData seen,
                                   const mercer_kernel *kernel, bool *one) {
    FreeParameters free;
    seen.length_per_column = false;
    TRY(free_parameters_find(context, arena, kernel, &seen, (FreeOptions){0}, &free));
    *one = free.count == 1 && free.items[0].role == ROLE_LENGTH;
    return MERCER_OK;
}

static void release_kernel(void *kernel) {
    mercer_kernel_destroy(kernel);
}

/* The kernel is a Gaussian process's up to one factor, which comes last in theta. */
static mercer_status start_by_evidence(mercer_context *context, Arena *arena, KernelData seen,
                                       const mercer_kernel *kernel, RidgeSearch *search) {
    mercer_kernel *factor, *scaled;
    TRY(mercer_kernel_parse(context, "const(0..inf)", &factor));
    TRY(arena_adopt(context, arena, factor, release_kernel));
    TRY(mercer_kernel_multiply(context, kernel, factor, &scaled));
    TRY(arena_adopt(context, arena, scaled, release_kernel));

    const Population *population = search->population;
    Sample all;
    TRY(sample_draw(context, arena, population, population->size, EVIDENCE_TARGETS, &all));
    seen.x = all.x;
    seen.weights = all.problem.weights;
    double one = 1;
    TuningProblem problem = {
        scaled,
        seen,
        all.problem.y,
        .trend = {&one, all.x.rows, population->intercept, 0, 0, MERCER_FLOAT64},
        .noise.fitted = true,
        .literal = true};
    Tuning found;
    TRY(tuning_run(context, arena, &problem, (TuningEffort){0}, &found));
    for (int64_t k = 0; k < search->candidates.free.count; k++)
        search->candidates.base[k] = found.theta[k];
    search->scan = false;
    return MERCER_OK;
}

/* Held-out error tunes one length well, but would overfit many. The evidence sets their ratios. */
static mercer_status choose_start(mercer_context *context, Arena *arena, const RidgeTuning *tuning,
                                  const mercer_kernel *kernel, const Program *program,
                                  RidgeSearch *search) {
    bool one = true;
    if (search->candidates.free.count > 0)
        TRY(is_one_length(context, arena, *tuning->seen, kernel, &one));
    search->partly_tuned = !one && !program->known_mercer;
    if (one || search->partly_tuned)
        return MERCER_OK;
    Span whole = progress_current_span(context);
    TRY(progress_within(context, whole, 0, 0.7));
    TRY(start_by_evidence(context, arena, *tuning->seen, kernel, search));
    return progress_within(context, whole, 0.7, 1);
}

static mercer_status lower_start(mercer_context *context, Arena *arena, const RidgeTuning *tuning,
                                 const Candidates *c, Program *program) {
    TRY(free_parameters_program(context, arena, &c->free, c->base, program));
    bool scaled = tuning->options->scale == MERCER_SCALE_STANDARD;
    return program_check_domain(context, program, scaled ? "x, once standardised," : "x",
                                tuning->seen->x);
}

/* Leaves the population empty if there is nothing to hold out. All kernels are judged on the same
 * rows, and with several of them rows repeat only if they do in every column. */
static mercer_status find_population(mercer_context *context, Arena *arena,
                                     const RidgeTuning *tuning, RidgeOutcome *outcome,
                                     Population *population) {
    const mercer_grid *grid = tuning->grid;
    *population = (Population){.intercept = tuning->options->intercept,
                               .precomputed = kernel_is_precomputed(grid->kernels[0])};
    WeightedRows rows;
    TRY(drop_weightless_rows(context, arena, tuning->seen->x, tuning->data, population->precomputed,
                             &rows));
    Matrix read = rows.x, given; /* standardising would hide the signs of rounding */
    TRY(matrix_gather(context, arena, tuning->data->x, rows.kept,
                      select_all(tuning->data->x.columns), &given));
    if (grid->kernel_count == 1) {
        Program program;
        TRY(lower_start(context, arena, tuning, &outcome->searches[0].candidates, &program));
        TRY(repeats_columns(context, arena, &program, &read));
        TRY(repeats_columns(context, arena, &program, &given));
    }
    Selection originals;
    TRY(copies_find(context, arena, given, rows.y, &originals));
    TRY(copies_restore(context, arena, originals, &read));
    const int64_t *groups = tuning->data->groups, *folds = grid->folds;
    TRY(labels_gather(context, arena, rows.kept, &groups));
    TRY(labels_gather(context, arena, rows.kept, &folds));
    TRY(units_find(context, arena, read, groups, &outcome->units));
    Groups held = outcome->units.groups;
    if (folds)
        TRY(folds_follow(context, arena, read, &outcome->units.groups, folds, &held));
    outcome->rows = rows.y.rows;
    if (held.count < 2)
        return MERCER_OK;
    return population_make(context, arena, &rows, read, held.labels, population);
}

static mercer_status search_kernels(mercer_context *context, Arena *arena,
                                    const RidgeTuning *tuning, const Population *population,
                                    RidgeOutcome *outcome) {
    int64_t count = tuning->grid->kernel_count;
    ALLOCATE(context, arena, outcome->choices, count);
    TRY(progress_begin(context, "tuning"));
    for (int64_t k = 0; k < count; k++) {
        RidgeSearch *search = &outcome->searches[k];
        Program program;
        search->population = population;
        TRY(progress_span(context, (double)k / (double)count, (double)(k + 1) / (double)count));
        TRY(lower_start(context, arena, tuning, &search->candidates, &program));
        TRY(choose_start(context, arena, tuning, tuning->grid->kernels[k], &program, search));
        TRY(ridge_search(context, arena, search, &outcome->choices[k]));
        if (outcome->choices[k].best.error < outcome->choices[outcome->best].best.error)
            outcome->best = k;
    }
    if (!isfinite(outcome->choices[outcome->best].best.error))
        return FAIL(context, MERCER_NUMERICAL_ERROR,
                    "K + lambda I is singular for every candidate, so none can be validated: "
                    "raise lambda, or give the kernel's parameters and lambda");
    return progress_end(context);
}

/* One point shows no noise, and no length matters to it. */
static mercer_status keep_starts(mercer_context *context, const RidgeTuning *tuning,
                                 const RidgeOutcome *outcome) {
    if (outcome->rows - outcome->units.groups.repeats > 1)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "all rows are in one group or fold, so none can be held out to tune the model");
    if (tuning->listed)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "validation needs 2 distinct rows, but the data is 1 sample or copies of it");
    if (isnan(tuning->options->lambda))
        tuning->options->lambda = 0;
    return MERCER_OK;
}

mercer_status ridge_tune(mercer_context *context, Arena *arena, const RidgeTuning *tuning,
                         RidgeOutcome *outcome, const mercer_kernel **kernel) {
    const mercer_grid *grid = tuning->grid;
    *outcome = (RidgeOutcome){0};
    ALLOCATE(context, arena, outcome->searches, grid->kernel_count);
    for (int64_t k = 0; k < grid->kernel_count; k++)
        TRY(prepare_search(context, arena, tuning, grid->kernels[k], &outcome->searches[k]));
    const Candidates *c = &outcome->searches[0].candidates;
    *kernel = grid->kernels[0];
    if (!tuning->listed && c->lambdas && c->free.count == 0)
        return MERCER_OK;

    Population population;
    TRY(find_population(context, arena, tuning, outcome, &population));
    if (population.size == 0)
        return keep_starts(context, tuning, outcome);
    Program program;
    TRY(lower_start(context, arena, tuning, c, &program));
    TRY(ridge_tune_in_primal(context, arena, tuning, &program, &population, outcome));
    if (outcome->generalised)
        return MERCER_OK;
    /* A solve that will not fit in memory is refused before the search, not after it. */
    if (!kernel_has_finite_rank(*kernel))
        TRY(regularised_check_memory(context, outcome->rows - outcome->units.groups.repeats,
                                     tuning->data->y.columns));
    TRY(search_kernels(context, arena, tuning, &population, outcome));

    const RidgeChoice *choice = &outcome->choices[outcome->best];
    c = &outcome->searches[outcome->best].candidates;
    tuning->options->lambda = c->lambdas[choice->best.place];
    tuning->options->target_lambdas = choice->target_lambdas;
    double *theta;
    TRY(candidates_theta(context, arena, c, choice->best.step, &theta));
    return free_parameters_kernel(context, arena, &c->free, theta, kernel);
}
