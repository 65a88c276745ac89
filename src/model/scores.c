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

static mercer_status score(mercer_context *context, Arena *arena, const mercer_model *model,
                           Matrix x, Matrix y, mercer_scores *scores) {
    double targets = (double)y.columns;
    Matrix predictions;
    TRY(mercer_context_check_memory(context, (double)y.rows * targets * sizeof(double), "scoring"));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, y.rows, y.columns, &predictions));
    TRY(model->kind->predict(context, model, x, predictions));
    mercer_scores sum = {0};
    for (int64_t j = 0; j < y.columns; j++) {
        mercer_scores one =
            score_target(matrix_columns(y, j, 1), matrix_columns(predictions, j, 1));
        sum = (mercer_scores){sum.rmse + one.rmse, sum.mae + one.mae, sum.r2 + one.r2};
    }
    if (!isfinite(sum.rmse) || !isfinite(sum.r2))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the scores overflow float64");
    *scores = (mercer_scores){sum.rmse / targets, sum.mae / targets, sum.r2 / targets};
    return MERCER_OK;
}

mercer_status mercer_model_score(mercer_context *context, const mercer_model *model,
                                 const mercer_matrix *x, const mercer_matrix *y,
                                 mercer_scores *scores) {
    REQUIRE(context, scores);
    TRY(model_check_input(context, model, x));
    TRY(matrix_check_input(context, "y", y));
    TRY(dataset_check_shapes(context, *x, *y));
    if (y->columns != model->target_count)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "y has %" PRId64 " column%s, but the model predicts %" PRId64, y->columns,
                    y->columns == 1 ? "" : "s", model->target_count);
    Arena arena = {0};
    return arena_finish(&arena, score(context, &arena, model, *x, *y, scores));
}
