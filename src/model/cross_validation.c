/* Cross-validation of any model, by refitting or by its kind's closed form. */
#include "base/copies.h"
#include "base/options.h"
#include "base/random.h"
#include "base/sparse.h"
#include "gram/symmetry.h"
#include "model/encoding/encoding.h"
#include "model/folds.h"
#include "model/rows.h"
#include "model/scores.h"
#include "model/svm/svm.h"

#include <math.h>
#include <mercer/validation.h>
#include <string.h>

typedef mercer_validation_options Options;

enum {
    DEFAULT_FOLDS = 5,
    MOST_REFITS = 30 /* where there is a closed form */
};

static const Options DEFAULTS = {.size = sizeof(Options), .folds = NAN, .train_rows = NAN};

static const mercer_option OPTION_TABLE[] = {
    {"folds", "how many folds to deal the rows to (default: 5, or one for each group)",
     MERCER_OPTION_NUMBER, offsetof(Options, folds), 2, NULL},
    {"loo", "hold out each distinct row, or each group, by itself", MERCER_OPTION_FLAG,
     offsetof(Options, loo), 0, NULL},
    {"refit", "refit and tune in every fold, even past 30 folds", MERCER_OPTION_FLAG,
     offsetof(Options, refit), 0, NULL},
    {"train-rows", "fit each fold's model on at most this many rows", MERCER_OPTION_NUMBER,
     offsetof(Options, train_rows), 1, NULL},
    {0}};

void mercer_validation_options_init(Options *options, size_t size) {
    options_initialise(options, size, &DEFAULTS);
}

const mercer_option *mercer_validation_option_table(void) {
    return OPTION_TABLE;
}

typedef struct Validation {
    mercer_fit_callback fit;
    void *user;
    Options options;
    mercer_dataset data; /* the rows that have weight */
    Selection kept;      /* which those are */
    Groups folds;

    Matrix predictions;
    bool labels;     /* whether they are classes */
    int64_t trained; /* rows, summed over the folds */
    mercer_validation *result;

    Progress caller; /* while the fits report to `relay` */
    int64_t fold;
} Validation;

static void release_model(void *model) {
    mercer_model_destroy(model);
}

static mercer_status fit_model(mercer_context *context, Arena *arena, const Validation *v,
                               const mercer_dataset *data, Selection rows, mercer_model **model) {
    int64_t *places;
    ALLOCATE(context, arena, places, rows.count);
    for (int64_t k = 0; k < rows.count; k++)
        places[k] = selected(v->kept, selected(rows, k));
    *model = NULL;
    TRY(v->fit(v->user, context, data, places, model));
    REQUIRE(context, *model);
    TRY(arena_adopt(context, arena, *model, release_model));
    if ((*model)->target_count != data->y.columns)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the fitted model predicts %" PRId64 " targets, but y has %" PRId64,
                    (*model)->target_count, data->y.columns);
    return MERCER_OK;
}

/* `basis` is the training rows, which are the columns of a precomputed kernel. */
static mercer_status take_rows(mercer_context *context, Arena *arena, const Validation *v,
                               Selection rows, Selection basis, mercer_dataset *part) {
    *part = v->data;
    Matrix weights = mercer_matrix_float64(part->weights, part->x.rows, 1);
    if (part->weights)
        TRY(matrix_gather(context, arena, weights, rows, select_all(1), &weights));
    part->weights = weights.data;
    TRY(labels_gather(context, arena, rows, &part->groups));
    TRY(matrix_gather(context, arena, part->x, rows,
                      v->options.precomputed ? basis : select_all(part->x.columns), &part->x));
    return matrix_gather(context, arena, part->y, rows, select_all(part->y.columns), &part->y);
}

/* A model with an encoding numbers texts as its own training rows did. */
static mercer_status match_rows(mercer_context *context, Arena *arena, const mercer_model *model,
                                mercer_dataset *data) {
    if (!model->encoding)
        return model_check_columns(context, model, &data->x);
    mercer_mismatch mismatch;
    TRY(matrix_duplicate(context, arena, data->x, &data->x));
    return mercer_model_match(context, model, &data->x, data->levels, &data->x, &mismatch);
}

/* A smaller limit takes a part of a larger one's rows, which keeps a learning curve smooth. */
static mercer_status choose_training(mercer_context *context, Arena *arena, const Validation *v,
                                     Selection *training) {
    int64_t n = v->data.x.rows, *order = NULL, *rows;
    int64_t count = n - group_rows(&v->folds, v->fold).count;
    if (v->options.train_rows < (double)count) {
        Random random = random_stream(context, RANDOM_FOLDS, 1 + v->fold);
        TRY(random_subset(context, arena, &random, n, n, &order));
        count = (int64_t)v->options.train_rows;
    }
    ALLOCATE(context, arena, rows, count);
    for (int64_t k = 0, taken = 0; taken < count; k++)
        if (v->folds.labels[order ? order[k] : k] != v->fold)
            rows[taken++] = order ? order[k] : k;
    *training = (Selection){rows, count};
    return MERCER_OK;
}

/* Once a fold's model lacks error bars, the sums stay NaN. */
static void add_spread(const Validation *v, const mercer_model *model, const Spread *spread,
                       const mercer_dataset *test) {
    mercer_scores part = {.nll = NAN, .coverage95 = NAN}, *scores = &v->result->scores;
    if (spread->noise_variance.data)
        scores_of_spread(spread, model->degrees_of_freedom, test->y, test->weights, &part);
    double share = (double)test->y.rows / (double)v->data.y.rows;
    scores->nll += share * part.nll;
    scores->coverage95 += share * part.coverage95;
}

static mercer_status refit_fold(mercer_context *context, Arena *arena, Validation *v) {
    Selection held = group_rows(&v->folds, v->fold), training;
    mercer_dataset train, test;
    mercer_model *model;
    Spread spread;
    TRY(choose_training(context, arena, v, &training));
    TRY(take_rows(context, arena, v, training, training, &train));
    TRY(take_rows(context, arena, v, held, training, &test));
    TRY(fit_model(context, arena, v, &train, training, &model));
    TRY(match_rows(context, arena, model, &test));
    TRY(predict_for_scores(context, arena, model, test.x, &spread));
    matrix_scatter(spread.mean, held, select_all(test.y.columns), v->predictions);
    add_spread(v, model, &spread, &test);
    v->trained += training.count;
    v->labels = model_predicts_labels(model);
    return MERCER_OK;
}

/* All stages of all fits show as one. */
static bool relay(void *user, const char *stage, double fraction) {
    const Validation *v = user;
    (void)stage;
    (void)fraction;
    return v->caller.callback(v->caller.user, v->caller.stage,
                              (double)v->fold / (double)v->folds.count);
}

static mercer_status refit(mercer_context *context, Validation *v) {
    TRY(progress_begin(context, "cross-validating"));
    v->caller = context->progress;
    if (v->caller.callback)
        mercer_context_set_progress(context, relay, v);
    mercer_status status = MERCER_OK;
    for (v->fold = 0; v->fold < v->folds.count && status == MERCER_OK; v->fold++) {
        Arena arena = {0};
        status = arena_finish(&arena, refit_fold(context, &arena, v));
    }
    context->progress = v->caller;
    if (status != MERCER_OK)
        return FAIL(context, status, "in fold %" PRId64 " of %" PRId64 ": %s", v->fold,
                    v->folds.count, context->message);
    return progress_end(context);
}

static mercer_status try_closed_form(mercer_context *context, Arena *arena, Validation *v) {
    mercer_model *model;
    TRY(fit_model(context, arena, v, &v->data, select_all(v->data.x.rows), &model));
    if (!model->kind->hold_out)
        return MERCER_OK;
    mercer_dataset folded = v->data;
    folded.groups = v->folds.labels;
    TRY(match_rows(context, arena, model, &folded));
    if (model->encoding)
        TRY(encoding_apply(context, arena, model->encoding, folded.x, &folded.x));
    HeldOut held = {.spread.mean = v->predictions};
    TRY(model->kind->hold_out(context, arena, model, &folded, &held));
    if (!held.found)
        return MERCER_OK;
    add_spread(v, model, &held.spread, &folded);
    v->trained = (v->folds.count - 1) * folded.x.rows;
    v->result->closed_form = true;
    v->result->optimistic = held.optimistic;
    return MERCER_OK;
}

static mercer_status make_folds(mercer_context *context, Arena *arena, Validation *v) {
    Units units;
    Matrix x = v->data.x;
    Selection originals;
    TRY(copies_find(context, arena, x, v->data.y, &originals));
    TRY(copies_restore(context, arena, originals, &x));
    TRY(units_find(context, arena, x, v->data.groups, &units));
    memcpy(v->result->note, units.note, sizeof units.note);
    v->result->repeated_rows = units.groups.repeats;
    v->folds = units.groups;
    double most = (double)units.groups.count, count = v->options.folds;
    if (isnan(count))
        count = v->options.loo || v->data.groups ? most : fmin(DEFAULT_FOLDS, most);
    if (most < fmax(count, 2))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "%.0f folds need as many %s, but the data has %.0f", fmax(count, 2),
                    v->data.groups ? "groups" : "distinct rows", most);
    if (count == most)
        return MERCER_OK;
    return folds_deal(context, arena, &units.groups, (int64_t)count, &v->folds);
}

static mercer_status validate(mercer_context *context, Arena *arena, Validation *v,
                              const Matrix *out) {
    WeightedRows rows;
    TRY(drop_weightless_rows(context, arena, v->data.x, &v->data, v->options.precomputed, &rows));
    v->kept = rows.kept;
    v->data.x = rows.x;
    v->data.y = rows.y;
    v->data.weights = rows.weights;
    TRY(labels_gather(context, arena, rows.kept, &v->data.groups));
    TRY(make_folds(context, arena, v));
    double entries = (double)(matrix_stored_count(rows.x) + 2 * matrix_stored_count(rows.y));
    TRY(mercer_context_check_memory(context, entries * sizeof(double), "cross-validation"));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, rows.y.rows, rows.y.columns,
                        &v->predictions));

    Arena scratch = {0};
    if (v->folds.count > MOST_REFITS && !v->options.refit && isnan(v->options.train_rows))
        TRY(arena_finish(&scratch, try_closed_form(context, &scratch, v)));
    if (!v->result->closed_form)
        TRY(refit(context, v));
    v->result->folds = v->folds.count;
    v->result->rows = rows.y.rows;
    v->result->train_rows = (v->trained + v->folds.count / 2) / v->folds.count;
    if (out) {
        matrix_fill(*out, NAN);
        matrix_scatter(v->predictions, rows.kept, select_all(out->columns), *out);
    }
    if (v->labels) {
        scores_of_labels(rows.y, rows.weights, v->predictions, &v->result->scores);
        return MERCER_OK;
    }
    return scores_of_means(context, rows.y, rows.weights, v->predictions, &v->result->scores);
}

static mercer_status check_options(mercer_context *context, const Validation *v) {
    const Options *options = &v->options;
    if (options->folds > floor(options->folds) || options->train_rows > floor(options->train_rows))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "folds and train-rows must be whole numbers");
    if (options->loo && !isnan(options->folds))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "give either loo or folds, not both");
    if (!v->options.precomputed)
        return MERCER_OK;
    TRY(matrix_check_input(context, "x", &v->data.x));
    return check_symmetric(context, v->data.x);
}

mercer_status mercer_cross_validate(mercer_context *context, mercer_fit_callback fit, void *user,
                                    const mercer_dataset *data, const Options *options,
                                    const mercer_matrix *out, mercer_validation *result) {
    REQUIRE(context, fit);
    REQUIRE(context, result);
    TRY(dataset_check_table(context, data));
    if (out)
        TRY(matrix_check_output(context, "out", out, data->y.rows, data->y.columns));
    Validation v = {fit, user, DEFAULTS, .data = *data, .result = result};
    TRY(options_accept(context, OPTION_TABLE, options, &v.options, sizeof v.options));
    TRY(check_options(context, &v));
    *result = (mercer_validation){0};
    Arena arena = {0};
    return arena_finish(&arena, validate(context, &arena, &v, out));
}
