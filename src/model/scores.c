#include "base/student.h"
#include "model/model.h"

#include <math.h>

/* The scores of one target, whose predictions it overwrites with their errors. Moments about the
 * mean keep their digits far from the origin, and no square is formed that could overflow. */
static mercer_scores score_target(Matrix y, Matrix predictions) {
    mercer_scores scores = {0};
    for (int64_t i = 0; i < y.rows; i++) {
        double error = matrix_get(predictions, i, 0) - matrix_get(y, i, 0);
        matrix_set(predictions, i, 0, error);
        scores.mae += fabs(error) / (double)y.rows;
    }
    double mean = 0;
    double deviation = 0;
    matrix_column_moments(predictions, NULL, &mean, &deviation);
    scores.rmse = hypot(mean, deviation);
    matrix_column_moments(y, NULL, &mean, &deviation);
    scores.r2 = deviation > 0 ? 1 - pow(scores.rmse / deviation, 2) : scores.rmse == 0;
    return scores;
}

/* Sets nll and coverage95. A prediction without variance has an infinite density, or none. */
static void score_spread(const Spread *spread, double freedom, Matrix y, mercer_scores *scores) {
    double reach = student_half_width(0.95, freedom), count = (double)(y.rows * y.columns);
    double loss = 0, covered = 0;
    for (int64_t i = 0; i < y.rows; i++) {
        for (int64_t j = 0; j < y.columns; j++) {
            double error = fabs(matrix_get(y, i, j) - matrix_get(spread->mean, i, j));
            double std = spread_std_y(spread, i, j);
            if (std == 0 && error > 0)
                loss = INFINITY;
            else if (loss < INFINITY)
                loss += log(std) - student_log_density(error > 0 ? error / std : 0, freedom);
            covered += error <= reach * std;
        }
    }
    scores->nll = loss / count;
    scores->coverage95 = covered / count;
}

static mercer_status predict(mercer_context *context, Arena *arena, const mercer_model *model,
                             Matrix x, Spread *spread) {
    if (mercer_model_has_error_bars(model))
        return model_predict_spread(context, arena, model, x, spread);
    int64_t targets = model->target_count;
    TRY(mercer_context_check_memory(context, (double)x.rows * (double)targets * sizeof(double),
                                    "scoring"));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, targets, &spread->mean));
    return mercer_model_predict(context, model, &x, &spread->mean);
}

static mercer_status score(mercer_context *context, Arena *arena, const mercer_model *model,
                           Matrix x, Matrix y, mercer_scores *scores) {
    Spread spread;
    TRY(predict(context, arena, model, x, &spread));
    mercer_scores mean = {.nll = NAN, .coverage95 = NAN};
    if (mercer_model_has_error_bars(model))
        score_spread(&spread, model->degrees_of_freedom, y, &mean);
    for (int64_t j = 0; j < y.columns; j++) {
        mercer_scores one =
            score_target(matrix_columns(y, j, 1), matrix_columns(spread.mean, j, 1));
        mean.rmse += one.rmse / (double)y.columns;
        mean.mae += one.mae / (double)y.columns;
        mean.r2 += one.r2 / (double)y.columns;
    }
    if (!isfinite(mean.rmse) || !isfinite(mean.r2))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the scores overflow float64");
    *scores = mean;
    return MERCER_OK;
}

mercer_status mercer_model_score(mercer_context *context, const mercer_model *model,
                                 const mercer_matrix *x, const mercer_matrix *y,
                                 mercer_scores *scores) {
    REQUIRE(context, scores);
    TRY(model_check_columns(context, model, x));
    TRY(matrix_check_dense(context, "y", y));
    TRY(dataset_check_shapes(context, *x, *y));
    if (y->columns != model->target_count)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "y has %" PRId64 " column%s, but the model predicts %" PRId64, y->columns,
                    y->columns == 1 ? "" : "s", model->target_count);
    Arena arena = {0};
    return arena_finish(&arena, score(context, &arena, model, *x, *y, scores));
}
