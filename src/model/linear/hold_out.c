/* Leaving out one distinct row of a linear model, by its leverage. The function's variance there is
 * the noise times h, and its copies, of total weight W and mean target y, would be predicted as
 *
 *     f + (f - y) h W / (1 - h W),    with the variance noise h / (1 - h W). */
#include "base/groups.h"
#include "model/linear/linear.h"

/* Up to this many rows, refits are quick, and they estimate the noise and lambda afresh too. */
static const int64_t MOST_REFITTED_ROWS = 1000;

/* Below this, 1 - h W has too few digits: the fit rests on that row. */
static const double LEAST_SLACK = 1e-6;

static bool leave_out(const mercer_dataset *data, Selection rows, int64_t j, const Spread *fitted,
                      const Spread *out) {
    int64_t first = selected(rows, 0);
    double f = matrix_get(fitted->mean, first, j), weight = 0, pull = 0;
    double variance = matrix_get(fitted->function_variance, first, j);
    double h = variance / matrix_get(fitted->noise_variance, first, j);
    for (int64_t k = 0; k < rows.count; k++) {
        double own = data->weights ? data->weights[selected(rows, k)] : 1;
        weight += own;
        pull += own * (f - matrix_get(data->y, selected(rows, k), j));
    }
    double slack = 1 - h * weight;
    for (int64_t k = 0; k < rows.count; k++) {
        matrix_set(out->mean, selected(rows, k), j, f + h * pull / slack);
        matrix_set(out->function_variance, selected(rows, k), j, variance / slack);
    }
    return slack > LEAST_SLACK;
}

mercer_status linear_hold_out(mercer_context *context, Arena *arena, const mercer_model *model,
                              const mercer_dataset *data, HeldOut *out) {
    int64_t n = data->y.rows, t = data->y.columns;
    if (n <= MOST_REFITTED_ROWS || !mercer_model_has_error_bars(model))
        return MERCER_OK;
    Groups copies;
    TRY(groups_find(context, arena, data->x, NULL, &copies));
    for (int64_t i = 0; i < n; i++)
        if (copies.labels[i] != data->groups[i])
            return MERCER_OK;

    Spread fitted;
    Matrix *parts[] = {&fitted.mean, &fitted.function_variance, &fitted.noise_variance};
    for (int k = 0; k < 3; k++)
        TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, t, parts[k]));
    TRY(model->kind->predict_spread(context, model, data->x, &fitted));
    out->spread = (Spread){out->spread.mean, fitted.function_variance, fitted.noise_variance};
    out->optimistic = model->kind != &LEAST_SQUARES_KIND;
    out->found = true;
    for (int64_t g = 0; g < copies.count; g++)
        for (int64_t j = 0; j < t; j++)
            out->found &= leave_out(data, group_rows(&copies, g), j, &fitted, &out->spread);
    return MERCER_OK;
}
