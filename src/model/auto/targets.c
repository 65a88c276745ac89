/* Targets share one kernel and one ratio of signal to noise. On a small sample, each is tuned alone
 * to see whether it pays for that. */
#include "io/cell.h"
#include "model/auto/auto.h"

#include <stdio.h>

enum {
    SAMPLE_ROWS = 200,
    MOST_TARGETS = 16, /* evenly spaced among more */
    MOST_LENGTHS = 32
};

/* Tuning alone flatters the held-out error, so the evidence must pay for each parameter too. */
static const double NOTABLE_RATIO = 1.2, PARAMETER_COST = 1.5;

static mercer_status compare(mercer_context *context, Arena *arena, TuningProblem problem,
                             const mercer_kernel *open, const Tuning *joint, double *ratio) {
    TuningEffort effort = {.rows = SAMPLE_ROWS};
    Tuning alone, shared;
    problem.kernel = open;
    TRY(tuning_run(context, arena, &problem, effort, &alone));
    problem.kernel = joint->kernel;
    problem.noise = (TuningNoise){.variance = joint->noise};
    TRY(tuning_run(context, arena, &problem, effort, &shared));
    double gain = alone.log_evidence - shared.log_evidence;
    if (gain > PARAMETER_COST * (double)alone.parameter_count &&
        shared.loo_rmse > NOTABLE_RATIO * alone.loo_rmse && alone.loo_rmse > 0)
        *ratio = shared.loo_rmse / alone.loo_rmse;
    return MERCER_OK;
}

mercer_status auto_compare_targets(mercer_context *context, Arena *arena, const Columns *columns,
                                   TuningProblem problem, Choice *choice) {
    Matrix y = problem.y;
    if (y.columns == 1)
        return MERCER_OK;
    int64_t width = columns->x.columns, count = min_int64(y.columns, MOST_TARGETS);
    Shape shape = {.first = choice->shape.first, .per_column = width > 1 && width <= MOST_LENGTHS};
    const mercer_kernel *open;
    TRY(shape_kernel(context, arena, columns->map, shape, &open));
    ALLOCATE(context, arena, choice->losses, y.columns);
    TRY(progress_span(context, 1, 1));
    problem.data.x = columns->x;
    for (int64_t k = 0; k < count; k++) {
        int64_t j = k * y.columns / count;
        Arena scratch = {0};
        problem.y = matrix_columns(y, j, 1);
        TRY(arena_finish(&scratch, compare(context, &scratch, problem, open, &choice->tuning,
                                           &choice->losses[j])));
    }
    return MERCER_OK;
}

mercer_status auto_note_losses(mercer_context *context, const Choice *choice,
                               const mercer_dataset *data, State *state) {
    for (int64_t j = 0; choice->losses && j < data->y.columns; j++) {
        if (choice->losses[j] == 0)
            continue;
        char place[32];
        (void)snprintf(place, sizeof place, "y[%" PRId64 "]", j);
        const char *name = data->target_names ? data->target_names[j] : place;
        TRY(state_add_note(
            context, state,
            "The target '%.*s' does not suit the kernel and noise that the targets "
            "share: fit it alone. On a sample, sharing makes its error %.0f%% larger.",
            cell_excerpt(name), name, 100 * (choice->losses[j] - 1)));
    }
    return MERCER_OK;
}
