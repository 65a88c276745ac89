/* What a tuned kernel ridge model says about its tuning. */
#include "model/kernel_ridge/tuning.h"

#include <math.h>

enum {
    TRIAL_COLUMNS = 5
};

static const char *scheme_name(const RidgeTuning *tuning, const RidgeOutcome *outcome) {
    bool together = outcome->units.groups.repeats > 0 &&
                    outcome->units.groups.count < outcome->rows && !outcome->units.parted;
    if (outcome->generalised)
        return together ? "generalised cross-validation, with repeated rows counted as one"
                        : "generalised cross-validation";
    if (tuning->grid->folds)
        return together ? "given folds, with repeated rows held out together" : "given folds";
    if (tuning->data->groups)
        return together ? "leave-group-out, with repeated rows held out together"
                        : "leave-group-out";
    return together ? "leave-one-out, with repeated rows held out together" : "leave-one-out";
}

static bool had_a_choice(const RidgeTuning *tuning, const RidgeSearch *search) {
    return tuning->grid->kernel_count > 1 || search->candidates.free.count > 0 ||
           (search->candidates.lambda_count > 1 && !search->target_lambdas);
}

static mercer_status add_validation(mercer_context *context, const RidgeTuning *tuning,
                                    const RidgeOutcome *outcome, State *state) {
    const RidgeChoice *choice = &outcome->choices[outcome->best];
    bool optimistic =
        outcome->generalised || had_a_choice(tuning, &outcome->searches[outcome->best]);
    const char *sample =
        choice->rows < outcome->rows ? " on a random sample, whose settings carry over" : "";
    const char *caution = optimistic ? "; optimistic, since it also chose the settings" : "";
    TRY(state_set(context, state, "validation",
                  json_sprintf("%s%s%s", scheme_name(tuning, outcome), sample, caution)));
    TRY(state_set(context, state, "validation_rows", json_integer(choice->rows)));
    if (outcome->units.groups.repeats > 0)
        TRY(state_set(context, state, "repeated_rows",
                      json_integer(outcome->units.groups.repeats)));
    if (isfinite(choice->best.rmse))
        TRY(state_set(context, state, "validation_rmse", json_real(choice->best.rmse)));
    TRY(state_set(context, state, "validation_r2", json_real(1 - choice->best.error)));
    return state_set(context, state, "optimistic", json_boolean(optimistic));
}

/* No lambda lies below 0. */
static bool is_at_an_end(const Candidates *c, double lambda) {
    return lambda > 0 && (lambda == c->lambdas[0] || lambda == c->lambdas[c->lambda_count - 1]);
}

static mercer_status note_lambda(mercer_context *context, const Candidates *c,
                                 const RidgeChoice *choice, mercer_model *model) {
    double lambda = c->lambdas[choice->best.place];
    if (!choice->target_lambdas && is_at_an_end(c, lambda))
        return model_add_note(context, model,
                              "The best lambda (alpha) is the %s in the grid: a wider one may do "
                              "better.",
                              lambda == c->lambdas[0] ? "smallest" : "largest");
    int64_t count = 0;
    for (int64_t j = 0; choice->target_lambdas && j < model->target_count; j++)
        count += is_at_an_end(c, choice->target_lambdas[j]);
    if (count == 0)
        return MERCER_OK;
    return model_add_note(context, model,
                          "For %" PRId64 " of %" PRId64 " targets the best lambda (alpha) is at an "
                          "end of the grid: a wider one may do better.",
                          count, model->target_count);
}

static mercer_status add_notes(mercer_context *context, const mercer_grid *grid,
                               const RidgeOutcome *outcome, mercer_model *model) {
    const RidgeSearch *search = &outcome->searches[outcome->best];
    const Candidates *c = &search->candidates;
    int64_t step = outcome->choices[outcome->best].best.step, last = grid->kernel_count - 1;
    if (*outcome->units.note)
        TRY(model_add_note(context, model, "%s", outcome->units.note));
    if (grid->lambdas && c->lambda_count > 1)
        TRY(note_lambda(context, c, &outcome->choices[outcome->best], model));
    if (grid->ordered && last > 0 && (outcome->best == 0 || outcome->best == last))
        TRY(model_add_note(context, model,
                           "The best kernel is the %s in the grid: a wider one may do better.",
                           outcome->best == 0 ? "first" : "last"));
    if (c->least_step < c->most_step && (step == c->least_step || step == c->most_step))
        TRY(model_add_note(context, model, "The best length is the %s that its bounds allow.",
                           step == c->least_step ? "shortest" : "longest"));
    if (!search->partly_tuned)
        return MERCER_OK;
    return model_add_note(context, model,
                          "The kernel is not known to be a Mercer kernel, so its lengths were "
                          "tuned by one factor, and other open parameters keep their starts.");
}

static mercer_status write_trial(mercer_context *context, Arena *arena, const Candidates *c,
                                 const Trial *trial, double row[TRIAL_COLUMNS]) {
    double *theta;
    TRY(candidates_theta(context, arena, c, trial->step, &theta));
    row[1] = c->free.count > 0 ? exp(theta[0]) : 0;
    row[2] = c->lambdas[trial->place];
    row[3] = isfinite(trial->error) ? trial->rmse : NAN;
    row[4] = isfinite(trial->error) ? 1 - trial->error : NAN;
    return MERCER_OK;
}

static mercer_status add_trials(mercer_context *context, Arena *arena, int64_t kernel_count,
                                const RidgeOutcome *outcome, State *state) {
    int64_t count = 0, best = 0;
    for (int64_t k = 0; k < kernel_count; k++)
        for (const Trial *trial = outcome->choices[k].trials; trial; trial = trial->earlier)
            count++;
    Matrix trials;
    TRY(state_add_array(context, state, "trials", count, TRIAL_COLUMNS, &trials));
    count = 0;
    for (int64_t k = 0; k < kernel_count; k++) {
        const RidgeChoice *choice = &outcome->choices[k];
        for (const Trial *trial = choice->trials; trial; trial = trial->earlier, count++) {
            matrix_set(trials, count, 0, (double)k);
            TRY(write_trial(context, arena, &outcome->searches[k].candidates, trial,
                            matrix_address(trials, count, 0)));
            if (k == outcome->best && trial->step == choice->best.step &&
                (choice->target_lambdas || trial->place == choice->best.place))
                best = count;
        }
    }
    TRY(state_set(context, state, "best_kernel", json_integer(outcome->best)));
    return state_set(context, state, "best_trial", json_integer(best));
}

mercer_status ridge_report(mercer_context *context, Arena *arena, const RidgeTuning *tuning,
                           const RidgeOutcome *outcome, mercer_model *model) {
    if (!outcome->choices)
        return MERCER_OK;
    TRY(add_validation(context, tuning, outcome, &model->state));
    TRY(add_notes(context, tuning->grid, outcome, model));
    if (!tuning->listed)
        return MERCER_OK;
    return add_trials(context, arena, tuning->grid->kernel_count, outcome, &model->state);
}
