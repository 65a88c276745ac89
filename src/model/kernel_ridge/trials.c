#include "model/kernel_ridge/trials.h"

#include <math.h>

static const double STEP = M_LN2 / STEPS_PER_DOUBLING;

/* A later trial must win by more than rounding, or a plateau's noise would choose. */
static const double TIE = 1e-9;

void candidates_set_steps(Candidates *c) {
    c->least_step = c->most_step = 0;
    for (int64_t k = 0; k < c->free.count; k++) {
        const FreeParameter *item = &c->free.items[k];
        if (item->stretch == 0)
            continue;
        double to_low = (item->low - c->base[k]) / (item->stretch * STEP);
        double to_high = (item->high - c->base[k]) / (item->stretch * STEP);
        c->least_step = min_int64(c->least_step, (int64_t)floor(fmin(to_low, to_high) + TIE));
        c->most_step = max_int64(c->most_step, (int64_t)ceil(fmax(to_low, to_high) - TIE));
    }
}

mercer_status candidates_theta(mercer_context *context, Arena *arena, const Candidates *c,
                               int64_t step, double **theta) {
    ALLOCATE(context, arena, *theta, c->free.count);
    for (int64_t k = 0; k < c->free.count; k++) {
        const FreeParameter *item = &c->free.items[k];
        double moved = c->base[k] + item->stretch * STEP * (double)step;
        (*theta)[k] = fmin(fmax(moved, item->low), item->high);
    }
    return MERCER_OK;
}

static mercer_status open_step(mercer_context *context, Trials *trials, int64_t step) {
    Arena *arena = &trials->opened;
    arena_release(arena);
    double *theta;
    Program *program;
    ALLOCATE(context, arena, program, 1);
    TRY(candidates_theta(context, arena, trials->candidates, step, &theta));
    TRY(free_parameters_program(context, arena, &trials->candidates->free, theta, program));
    return sample_hold_out(context, arena, &trials->sample, program, trials->lambdas_per_step,
                           &trials->holdout);
}

/* The number of trials is only a guess, so progress slows as it nears the span's end. */
static mercer_status report_progress(mercer_context *context, const Trials *trials) {
    double rate = 1.5 / (double)trials->expected;
    return progress_within(context, trials->span, tanh(rate * (double)trials->count),
                           tanh(rate * (double)(trials->count + 1)));
}

mercer_status trials_add(mercer_context *context, Trials *trials, int64_t step, int64_t place) {
    const Sample *sample = &trials->sample;
    TRY(report_progress(context, trials));
    if (!trials->last || trials->last->step != step)
        TRY(open_step(context, trials, step));
    if (!trials->errors)
        ALLOCATE(context, trials->arena, trials->errors, sample->targets.count);
    TRY(sample_errors(context, sample, trials->holdout, trials->candidates->lambdas[place],
                      trials->errors));

    Trial *trial;
    ALLOCATE(context, trials->arena, trial, 1);
    *trial = (Trial){step, place, .earlier = trials->last};
    for (int64_t j = 0; j < sample->targets.count; j++) {
        double unit = trials->population->units[selected(sample->targets, j)];
        trial->error += trials->errors[j] / (double)sample->targets.count;
        trial->rmse += unit * sqrt(trials->errors[j]) / (double)sample->targets.count;
    }
    double below = (double)(trials->candidates->lambda_count - 1 - place);
    trial->loss = trial->error * (1 + trials->caution * below);
    if (!trials->best || trial->loss < trials->best->loss * (1 - TIE))
        trials->best = trial;
    trials->last = trial;
    trials->count++;
    return MERCER_OK;
}

mercer_status trials_loss(mercer_context *context, Trials *trials, int64_t step, int64_t place,
                          double *loss) {
    const Trial *trial = trials->last;
    while (trial && (trial->step != step || trial->place != place))
        trial = trial->earlier;
    if (!trial)
        TRY(trials_add(context, trials, step, place));
    *loss = (trial ? trial : trials->last)->loss;
    return MERCER_OK;
}

const Trial *trials_best_at(const Trials *trials, int64_t step) {
    const Trial *best = NULL;
    for (const Trial *trial = trials->last; trial; trial = trial->earlier)
        if (trial->step == step && (!best || trial->loss * (1 - TIE) <= best->loss))
            best = trial;
    return best;
}
