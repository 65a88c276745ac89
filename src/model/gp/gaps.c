/* A gap or an unseen level in a new row is filled in with a typical value, but might have been any.
 * So the values of some training rows are tried in its place, and the error bars reach the means
 * that those give. Where training rows had gaps too, the model has learned what a gap means. */
#include "model/encoding/encoding.h"
#include "model/gp/gp.h"

enum {
    MOST_DONORS = 32
};

static bool is_guessed(const Encoding *encoding, int64_t column, double value) {
    if (encoding_width(encoding, column) == 0)
        return false;
    if (isnan(value))
        return encoding->features[encoding->starts[column + 1] - 1].shows != SHOWS_MISSING;
    return encoding->levels[column].count && value == UNSEEN_LEVEL;
}

static bool has_guess(const Encoding *encoding, Matrix x, int64_t i) {
    for (int64_t j = 0; j < x.columns; j++)
        if (is_guessed(encoding, j, matrix_get(x, i, j)))
            return true;
    return false;
}

/* Steps of the golden ratio do not fall in with the period of a designed experiment. */
static int64_t donor_row(Selection rows, int64_t k) {
    double place = fmod(0.5 + 0.6180339887498949 * (double)k, 1);
    return selected(rows, rows.count <= MOST_DONORS ? k : (int64_t)(place * (double)rows.count));
}

/* Row k of `trial` has the features of row k of the selection from x. */
static void donate(const Encoding *encoding, Matrix x, Selection rows, Matrix donor, Matrix trial) {
    for (int64_t k = 0; k < rows.count; k++) {
        for (int64_t f = 0; f < trial.columns; f++) {
            int64_t j = (int64_t)encoding->features[f].column;
            if (is_guessed(encoding, j, matrix_get(x, selected(rows, k), j)))
                matrix_set(trial, k, f, matrix_get(donor, 0, f));
        }
    }
}

mercer_status gp_widen_for_gaps(mercer_context *context, Arena *arena, const mercer_model *model,
                                Matrix x, Matrix features, const Spread *spread) {
    int64_t *indices, count = 0, t = model->target_count;
    ALLOCATE(context, arena, indices, x.rows);
    for (int64_t i = 0; i < x.rows; i++)
        if (has_guess(model->encoding, x, i))
            indices[count++] = i;
    const Matrix *points = state_find_array(&model->state, "points");
    if (count == 0 || !points)
        return MERCER_OK;

    Selection rows = {indices, count}, donors = ((const Gp *)model->predictor)->expansion.rows;
    int64_t trials = min_int64(donors.count, MOST_DONORS);
    Matrix trial, means;
    double *squares;
    TRY(matrix_gather(context, arena, features, rows, select_all(features.columns), &trial));
    TRY(matrix_duplicate(context, arena, trial, &trial));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, count, t, &means));
    ALLOCATE(context, arena, squares, count * t);
    for (int64_t d = 0; d < trials; d++) {
        donate(model->encoding, x, rows, matrix_rows(*points, donor_row(donors, d), 1), trial);
        TRY(model->kind->predict(context, model, trial, means));
        for (int64_t k = 0; k < count; k++) {
            for (int64_t j = 0; j < t; j++) {
                double shift = matrix_get(means, k, j) - matrix_get(spread->mean, indices[k], j);
                squares[k * t + j] += shift * shift / (double)trials;
                spread_raise(spread, indices[k], j, squares[k * t + j]);
            }
        }
    }
    return MERCER_OK;
}
