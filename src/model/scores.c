#include "model/scores.h"

#include "base/student.h"
#include "model/svm/svm.h"

#include <math.h>

/* The scores of one target, whose predictions it overwrites. Moments about the mean keep their
 * digits far from the origin, and no square is formed that could overflow. */
static mercer_scores score_target(Matrix y, const double *weights, Matrix predictions) {
    for (int64_t i = 0; i < y.rows; i++)
        matrix_set(predictions, i, 0, fabs(matrix_get(predictions, i, 0) - matrix_get(y, i, 0)));
    mercer_scores scores = {0};
    double mean = 0;
    double deviation = 0;
    matrix_column_moments(predictions, weights, &scores.mae, &deviation);
    scores.rmse = hypot(scores.mae, deviation);
    matrix_column_moments(y, weights, &mean, &deviation);
    scores.r2 = deviation > 0 ? 1 - pow(scores.rmse / deviation, 2) : scores.rmse == 0;
    return scores;
}

mercer_status scores_of_means(mercer_context *context, Matrix y, const double *weights,
                              Matrix predictions, mercer_scores *scores) {
    scores->rmse = scores->mae = scores->r2 = 0;
    scores->accuracy = NAN;
    for (int64_t j = 0; j < y.columns; j++) {
        mercer_scores one =
            score_target(matrix_columns(y, j, 1), weights, matrix_columns(predictions, j, 1));
        scores->rmse += one.rmse / (double)y.columns;
        scores->mae += one.mae / (double)y.columns;
        scores->r2 += one.r2 / (double)y.columns;
    }
    if (!isfinite(scores->rmse) || !isfinite(scores->r2))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the scores overflow float64");
    return MERCER_OK;
}

void scores_of_labels(Matrix y, const double *weights, Matrix predictions, mercer_scores *scores) {
    double right = 0, total = 0;
    for (int64_t i = 0; i < y.rows; i++) {
        double weight = weights ? weights[i] : 1;
        right += matrix_get(predictions, i, 0) == matrix_get(y, i, 0) ? weight : 0;
        total += weight;
    }
    *scores = (mercer_scores){NAN, NAN, NAN, NAN, NAN, .accuracy = right / total};
}

/* A prediction without variance has an infinite density, or none. */
void scores_of_spread(const Spread *spread, double freedom, Matrix y, const double *weights,
                      mercer_scores *scores) {
    double reach = student_half_width(0.95, freedom), count = (double)(y.rows * y.columns);
    double loss = 0, covered = 0;
    for (int64_t i = 0; i < y.rows; i++) {
        for (int64_t j = 0; j < y.columns; j++) {
            double error = fabs(matrix_get(y, i, j) - matrix_get(spread->mean, i, j));
            double noise = matrix_get(spread->noise_variance, i, j) / (weights ? weights[i] : 1);
            double std = hypot(spread_std_f(spread, i, j), sqrt(noise));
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

mercer_status predict_for_scores(mercer_context *context, Arena *arena, const mercer_model *model,
                                 Matrix x, Spread *spread) {
    if (mercer_model_has_error_bars(model))
        return model_predict_spread(context, arena, model, x, spread);
    *spread = (Spread){0};
    int64_t targets = model->target_count;
    TRY(mercer_context_check_memory(context, (double)x.rows * (double)targets * sizeof(double),
                                    "scoring"));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, targets, &spread->mean));
    return mercer_model_predict(context, model, &x, &spread->mean);
}

static mercer_status score(mercer_context *context, Arena *arena, const mercer_model *model,
                           Matrix x, Matrix y, mercer_scores *scores) {
    Spread spread;
    TRY(predict_for_scores(context, arena, model, x, &spread));
    mercer_scores mean = {.nll = NAN, .coverage95 = NAN};
    if (mercer_model_has_error_bars(model))
        scores_of_spread(&spread, model->degrees_of_freedom, y, NULL, &mean);
    if (model_predicts_labels(model))
        scores_of_labels(y, NULL, spread.mean, &mean);
    else
        TRY(scores_of_means(context, y, NULL, spread.mean, &mean));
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
