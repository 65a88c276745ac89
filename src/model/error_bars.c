/* Error bars, from the variances that a kind of model supplies. */
#include "base/student.h"
#include "model/encoding/encoding.h"
#include "model/gp/gp.h"

#include <math.h>

bool mercer_model_has_error_bars(const mercer_model *model) {
    return model && model->kind->predict_spread && !model->why_no_error_bars;
}

mercer_status model_require_error_bars(mercer_context *context, const mercer_model *model) {
    if (mercer_model_has_error_bars(model))
        return MERCER_OK;
    if (model->why_no_error_bars)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "the model has no error bars: %s",
                    model->why_no_error_bars);
    return FAIL(context, MERCER_INVALID_ARGUMENT, "a model of kind '%s' has no error bars",
                model->kind->name);
}

mercer_status check_interval_level(mercer_context *context, double level) {
    if (level > 0 && level < 1)
        return MERCER_OK;
    return FAIL(context, MERCER_INVALID_ARGUMENT,
                "the interval's level is %g, but must lie between 0 and 1, as 0.95 does", level);
}

static mercer_status find_spread(mercer_context *context, Arena *arena, const mercer_model *model,
                                 Matrix x, Spread *spread) {
    Matrix *parts[] = {&spread->mean, &spread->function_variance, &spread->noise_variance};
    int64_t targets = model->target_count, row, column;
    TRY(mercer_context_check_memory(context, 3.0 * sizeof(double) * (double)(x.rows * targets),
                                    "the error bars"));
    for (int k = 0; k < 3; k++)
        TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, targets, parts[k]));
    TRY(model->kind->predict_spread(context, model, x, spread));
    for (int k = 0; k < 3; k++)
        if (matrix_find_nonfinite(*parts[k], &row, &column))
            return FAIL(context, MERCER_NUMERICAL_ERROR,
                        "the error bar for row %" PRId64 " (counting from 0) overflows", row);
    return MERCER_OK;
}

/* A wild value was taken for a mistake. In case it is none, the error bars reach what it implies.
 */
static mercer_status widen(mercer_context *context, Arena *arena, const mercer_model *model,
                           Matrix x, const Spread *spread) {
    Selection rows;
    Spread literal;
    TRY(encoding_apply_to_wild(context, arena, model->encoding, x, &rows, &x));
    if (rows.count > 0)
        TRY(find_spread(context, arena, model, x, &literal));
    for (int64_t k = 0; k < rows.count; k++) {
        for (int64_t j = 0; j < model->target_count; j++) {
            int64_t i = selected(rows, k);
            double gap = matrix_get(literal.mean, k, j) - matrix_get(spread->mean, i, j);
            spread_raise(spread, i, j, matrix_get(literal.function_variance, k, j) + gap * gap);
        }
    }
    return MERCER_OK;
}

mercer_status model_predict_spread(mercer_context *context, Arena *arena, const mercer_model *model,
                                   Matrix x, Spread *spread) {
    Matrix accepted;
    TRY(model_accept_input(context, arena, model, &x, &accepted));
    TRY(find_spread(context, arena, model, accepted, spread));
    if (model->encoding && model->kind == &GP_KIND)
        TRY(gp_widen_for_gaps(context, arena, model, x, accepted, spread));
    return model->encoding ? widen(context, arena, model, x, spread) : MERCER_OK;
}

static void set_if_wanted(Matrix out, int64_t i, int64_t j, double value) {
    if (out.data)
        matrix_set(out, i, j, value);
}

static mercer_status predict(mercer_context *context, Arena *arena, const mercer_model *model,
                             Matrix x, double level, const mercer_error_bars *out) {
    Spread spread;
    TRY(model_predict_spread(context, arena, model, x, &spread));
    bool interval = out->lower.data || out->upper.data;
    double reach = interval ? student_half_width(level, model->degrees_of_freedom) : 0;
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t j = 0; j < model->target_count; j++) {
            double mean = matrix_get(spread.mean, i, j), std_y = spread_std_y(&spread, i, j);
            set_if_wanted(out->mean, i, j, mean);
            set_if_wanted(out->std_f, i, j, spread_std_f(&spread, i, j));
            set_if_wanted(out->std_y, i, j, std_y);
            set_if_wanted(out->lower, i, j, mean - reach * std_y);
            set_if_wanted(out->upper, i, j, mean + reach * std_y);
        }
    }
    return MERCER_OK;
}

mercer_status mercer_model_predict_error_bars(mercer_context *context, const mercer_model *model,
                                              const mercer_matrix *x, double level,
                                              const mercer_error_bars *out) {
    static const char *const NAMES[] = {"out.mean", "out.std_f", "out.std_y", "out.lower",
                                        "out.upper"};
    REQUIRE(context, out);
    TRY(model_check_columns(context, model, x));
    TRY(model_require_error_bars(context, model));
    const Matrix *parts[] = {&out->mean, &out->std_f, &out->std_y, &out->lower, &out->upper};
    for (size_t k = 0; k < sizeof parts / sizeof(const Matrix *); k++)
        if (parts[k]->data)
            TRY(matrix_check_output(context, NAMES[k], parts[k], x->rows, model->target_count));
    if (out->lower.data || out->upper.data)
        TRY(check_interval_level(context, level));
    if (x->rows == 0)
        return MERCER_OK;
    Arena arena = {0};
    return arena_finish(&arena, predict(context, &arena, model, *x, level, out));
}
