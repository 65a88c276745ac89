/* Cross-validation and scores, as LIBSVM defines them. */
#include "base/random.h"
#include "base/sparse.h"
#include "base/tasks.h"
#include "model/classes.h"
#include "model/libsvm/libsvm.h"

#include <stdlib.h>

enum {
    NOISE_FOLDS = 5,
    OUTLIER_DEVIATIONS = 5
};

typedef struct Card {
    double label;
    int64_t rank, row;
} Card;

typedef struct Validation {
    const LibsvmProblem *problem;
    int64_t *folds; /* of each row */
    Matrix out;
} Validation;

static int compare_cards(const void *left, const void *right) {
    const Card *a = left, *b = right;
    if (a->label != b->label)
        return a->label < b->label ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* Shuffles the rows, sorts them by class, and deals them out in turn. */
static mercer_status deal(mercer_context *context, Arena *arena, int64_t count, Validation *v) {
    Matrix y = v->problem->y;
    bool classifies = svm_classifies(v->problem->options.type);
    Random random = random_stream(context, RANDOM_FOLDS, 0);
    int64_t *ranks;
    Card *cards;
    TRY(random_subset(context, arena, &random, y.rows, y.rows, &ranks));
    ALLOCATE(context, arena, cards, y.rows);
    ALLOCATE(context, arena, v->folds, y.rows);
    for (int64_t i = 0; i < y.rows; i++)
        cards[i] = (Card){classifies ? matrix_get(y, i, 0) : 0, ranks[i], i};
    qsort(cards, (size_t)y.rows, sizeof *cards, compare_cards);
    for (int64_t k = 0; k < y.rows; k++)
        v->folds[cards[k].row] = k % count;
    return MERCER_OK;
}

static mercer_status hold_out(mercer_context *context, Arena *arena, const Validation *v,
                              int64_t fold) {
    LibsvmProblem rest = *v->problem;
    Matrix x = rest.x, predictions;
    int64_t *kept_rows, *held_rows;
    ALLOCATE(context, arena, kept_rows, x.rows);
    ALLOCATE(context, arena, held_rows, x.rows);
    Selection kept = {kept_rows}, held = {held_rows}, first = select_all(1);
    for (int64_t i = 0; i < x.rows; i++)
        *(v->folds[i] == fold ? &held_rows[held.count++] : &kept_rows[kept.count++]) = i;
    TRY(matrix_gather(context, arena, x, kept, select_all(x.columns), &rest.x));
    TRY(matrix_gather(context, arena, rest.y, kept, first, &rest.y));
    TRY(matrix_gather(context, arena, x, held, select_all(x.columns), &x));
    LibsvmModel *form;
    TRY(libsvm_model_borrow(context, arena, &form));
    TRY(libsvm_train(context, &rest, form));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, held.count,
                        form->b ? 1 + form->class_count : 1, &predictions));
    TRY(mercer_libsvm_predict(context, form, &x, &predictions));
    matrix_scatter(matrix_columns(predictions, 0, 1), held, first, v->out);
    return MERCER_OK;
}

static bool is_wanted(void *context, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return progress_report(context, 0) == MERCER_OK;
}

/* A fit has stages of its own, so it gets a context that passes on only a cancellation. */
static mercer_status run_fold(mercer_context *context, Arena *arena, void *shared, int64_t fold) {
    mercer_context own = *context;
    own.progress = (Progress){.callback = is_wanted, .user = context};
    mercer_status status = hold_out(&own, arena, shared, fold);
    return status == MERCER_OK ? status : FAIL(context, status, "%s", own.message);
}

static mercer_status validate(mercer_context *context, Arena *arena, const LibsvmProblem *problem,
                              int64_t folds, Matrix out) {
    int64_t n = problem->x.rows;
    folds = min_int64(folds, n);
    if (folds < 2)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "cross-validation needs at least 2 folds and 2 rows");
    Validation validation = {problem, .out = out};
    TRY(deal(context, arena, folds, &validation));
    double flops = (double)n * ((double)matrix_stored_count(problem->x) + 1e4);
    TRY(progress_begin(context, "validating"));
    TRY(run_tasks(context, run_fold, &validation, folds, flops));
    return progress_end(context);
}

mercer_status mercer_libsvm_validate(mercer_context *context, const mercer_dataset *data,
                                     const mercer_libsvm_kernel *kernel,
                                     const mercer_svm_options *options, int64_t folds,
                                     const mercer_matrix *out) {
    LibsvmProblem problem;
    TRY(libsvm_pose(context, data, kernel, options, &problem));
    TRY(matrix_check_output(context, "out", out, problem.x.rows, 1));
    Arena arena = {0};
    return arena_finish(&arena, validate(context, &arena, &problem, folds, *out));
}

static double mean_error(Matrix predictions, Matrix y, double most) {
    double sum = 0, count = 0;
    for (int64_t i = 0; i < y.rows; i++) {
        double error = fabs(matrix_get(predictions, i, 0) - matrix_get(y, i, 0));
        sum += error <= most ? error : 0;
        count += error <= most;
    }
    return sum / count;
}

/* The mean absolute error, without the errors that a first such fit finds implausible. */
static mercer_status fit_noise(mercer_context *context, Arena *arena, const LibsvmProblem *problem,
                               double *scale) {
    Matrix predictions;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, problem->y.rows, 1, &predictions));
    TRY(validate(context, arena, problem, NOISE_FOLDS, predictions));
    double deviation = M_SQRT2 * mean_error(predictions, problem->y, INFINITY);
    *scale = mean_error(predictions, problem->y, OUTLIER_DEVIATIONS * deviation);
    return MERCER_OK;
}

mercer_status libsvm_noise_scale(mercer_context *context, const LibsvmProblem *problem,
                                 double *scale) {
    Arena arena = {0};
    return arena_finish(&arena, fit_noise(context, &arena, problem, scale));
}

mercer_status mercer_libsvm_score(mercer_context *context, const mercer_matrix *predictions,
                                  const mercer_matrix *y, mercer_libsvm_scores *scores) {
    REQUIRE(context, scores);
    TRY(matrix_check_dense(context, "predictions", predictions));
    TRY(matrix_check_output(context, "y", y, predictions->rows, 1));
    if (predictions->rows == 0 || predictions->columns == 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "there are no predictions to score");
    Matrix guesses = matrix_columns(*predictions, 0, 1);
    double means[2], deviations[2], squares = 0, products = 0, n = (double)y->rows;
    matrix_column_moments(guesses, NULL, &means[0], &deviations[0]);
    matrix_column_moments(*y, NULL, &means[1], &deviations[1]);
    int64_t correct = 0;
    for (int64_t i = 0; i < y->rows; i++) {
        double guess = matrix_get(guesses, i, 0), target = matrix_get(*y, i, 0);
        correct += guess == target;
        squares += (guess - target) * (guess - target);
        products += (guess - means[0]) / deviations[0] * ((target - means[1]) / deviations[1]);
    }
    *scores = (mercer_libsvm_scores){correct, squares / n, fabs(pow(products / n, 2))};
    return MERCER_OK;
}
