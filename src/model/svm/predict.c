/* Each support vector's kernel value is computed once, and serves every machine that it is in: a
 * class's vectors make one product, with a column for each other class. */
#include "base/sparse.h"
#include "base/tasks.h"
#include "kernel/coordinates.h"
#include "model/expansion.h"
#include "model/svm/probability.h"
#include "model/svm/svm.h"

#include <string.h>

/* Rows are taken in batches whose decisions fill about this many numbers. */
enum {
    BATCH_ENTRIES = 1 << 20
};

/* Support vectors that share their machines: one class's, or all if there is one machine. */
typedef struct Group {
    Basis basis;
    Matrix coefficients;
} Group;

typedef struct Predictor {
    OpenExpansion expansion; /* for its view of new rows */
    mercer_svm_type type;
    Matrix classes, intercepts, sigmoids; /* the first and last may be without data */
    const char *const *class_names;
    int64_t group_count;
    Group *groups;
} Predictor;

typedef enum Wanted {
    WANT_DECISIONS,
    WANT_SCORES,
    WANT_PROBABILITIES,
    WANT_PREDICTIONS
} Wanted;

/* The rows of the basis that hold the support vectors. */
static mercer_status read_support(mercer_context *context, mercer_model *model,
                                  mercer_scaling scaling, Predictor *p, int64_t count,
                                  int64_t **rows) {
    State *state = &model->state;
    OpenExpansion *e = &p->expansion;
    Matrix support;
    TRY(state_require_array(context, state, "support", count, 1, &support));
    TRY(expansion_read_points(context, model, scaling, e));
    if (!e->precomputed && e->points.rows != count)
        return FAIL(context, MERCER_BAD_FILE,
                    "the model's points and coefficients differ in number");
    if (count > 0)
        TRY(expansion_prepare(context, model, select_all(e->points.rows), e));
    ALLOCATE(context, &state->arena, *rows, count);
    for (int64_t i = 0; i < count; i++) {
        if (e->precomputed && !is_whole_below(matrix_get(support, i, 0), model->column_count))
            return FAIL(context, MERCER_BAD_FILE,
                        "a support vector is not one of the training rows");
        (*rows)[i] = e->precomputed ? (int64_t)matrix_get(support, i, 0) : i;
    }
    return MERCER_OK;
}

static mercer_status make_groups(mercer_context *context, State *state, Predictor *p,
                                 Matrix coefficients, const int64_t *rows) {
    Matrix counts = mercer_matrix_float64(&(double){(double)coefficients.rows}, 1, 1);
    if (p->classes.columns > 2)
        TRY(state_require_array(context, state, "support_counts", 1, p->classes.columns, &counts));
    p->group_count = counts.columns;
    ALLOCATE(context, &state->arena, p->groups, p->group_count);
    const Basis *all = &p->expansion.basis;
    for (int64_t g = 0, first = 0; g < p->group_count; g++) {
        double count = matrix_get(counts, 0, g);
        int64_t left = coefficients.rows - first;
        if (!is_whole_below(count, left + 1) || (g + 1 == p->group_count && count != (double)left))
            return FAIL(context, MERCER_BAD_FILE, "the model's support_counts do not add up");
        Group *group = &p->groups[g];
        *group = (Group){*all, matrix_rows(coefficients, first, (int64_t)count)};
        if (count > 0 && (p->group_count > 1 || p->expansion.precomputed))
            TRY(all->backend->select(context, &state->arena, all->points, rows + first,
                                     (int64_t)count, &group->basis.points));
        first += (int64_t)count;
    }
    return MERCER_OK;
}

mercer_status svm_open(mercer_context *context, mercer_model *model,
                       const mercer_svm_options *options) {
    State *state = &model->state;
    Predictor *p;
    ALLOCATE(context, &state->arena, p, 1);
    model->predictor = p;
    p->type = options->type;
    if (svm_classifies(p->type))
        TRY(state_require_array(context, state, "classes", 1, ANY_SIZE, &p->classes));
    int64_t k = p->classes.columns;
    if (model->target_count != 1 ||
        (svm_classifies(p->type) ? k < 2 || k > MERCER_MAX_CLASSES : options->probability))
        return FAIL(context, MERCER_BAD_FILE,
                    "the model's targets or classes do not suit its type");
    Matrix coefficients;
    TRY(state_require_array(context, state, "coefficients", ANY_SIZE, max_int64(k - 1, 1),
                            &coefficients));
    TRY(state_require_array(context, state, "intercepts", 1, pair_count(k), &p->intercepts));
    if (options->probability)
        TRY(state_require_array(context, state, "sigmoids", 2, pair_count(k), &p->sigmoids));
    const char *key =
        json_object_get(state->metadata, "class_names") ? "class_names" : "class_spellings";
    const json_t *names = json_object_get(state->metadata, key);
    if (names)
        TRY(open_texts(context, &state->arena, names, key, k, &p->class_names));
    int64_t *rows;
    TRY(read_support(context, model, options->scale, p, coefficients.rows, &rows));
    return make_groups(context, state, p, coefficients, rows);
}

/* `sums` has a column for each group and column of its coefficients. */
static mercer_status sum_groups(mercer_context *context, Arena *arena, const Predictor *p, Matrix x,
                                Matrix sums) {
    if (p->expansion.basis.points)
        TRY(expansion_view(context, arena, &p->expansion, &x));
    for (int64_t g = 0; g < p->group_count; g++) {
        Matrix coefficients = p->groups[g].coefficients;
        Matrix part = matrix_columns(sums, g * coefficients.columns, coefficients.columns);
        if (coefficients.rows == 0)
            matrix_fill(part, 0);
        else
            TRY(basis_multiply(context, &p->groups[g].basis, &x, coefficients, part));
    }
    return MERCER_OK;
}

static void find_decisions(const Predictor *p, const double *sums, double *decisions) {
    const double *intercept = p->intercepts.data;
    int64_t k = p->group_count;
    if (k == 1)
        *decisions = *sums + *intercept;
    for (int64_t i = 0; i < k; i++)
        for (int64_t j = i + 1; j < k; j++)
            *decisions++ = sums[i * (k - 1) + coefficient_column(i, j)] +
                           sums[j * (k - 1) + coefficient_column(j, i)] + *intercept++;
}

static void count_votes(int64_t k, const double *decisions, double *votes) {
    memset(votes, 0, (size_t)k * sizeof(double));
    for (int64_t i = 0; i < k; i++) {
        double wins = 0;
        for (int64_t j = i + 1; j < k; j++) {
            double later = *decisions++ >= 0;
            votes[j] += later;
            wins += 1 - later;
        }
        votes[i] += wins;
    }
}

static void add_confidence(int64_t k, const double *decisions, double *sums, double *scores) {
    memset(sums, 0, (size_t)k * sizeof(double));
    for (int64_t i = 0; i < k; i++) {
        for (int64_t j = i + 1; j < k; j++) {
            sums[i] -= *decisions;
            sums[j] += *decisions++;
        }
        scores[i] += sums[i] / (3 * (fabs(sums[i]) + 1));
    }
}

/* Each class's probability or votes. It may overwrite the decisions. */
static void score_classes(const Predictor *p, Wanted wanted, double *decisions, double *scratch,
                          double *scores) {
    int64_t k = p->classes.columns;
    if (wanted == WANT_SCORES || !p->sigmoids.data) {
        count_votes(k, decisions, scores);
        if (wanted == WANT_SCORES)
            add_confidence(k, decisions, scratch, scores);
        return;
    }
    for (int64_t pair = 0; pair < p->sigmoids.columns; pair++)
        decisions[pair] = sigmoid_at(
            (Sigmoid){matrix_get(p->sigmoids, 0, pair), matrix_get(p->sigmoids, 1, pair)},
            decisions[pair]);
    couple_pairs(decisions, k, scratch, scores);
}

/* The scratch holds the decisions, the scores, and room for coupling. */
static void finish_row(const Predictor *p, Wanted wanted, const double *sums, double *scratch,
                       Matrix out) {
    int64_t k = p->classes.columns;
    double *result = scratch;
    find_decisions(p, sums, result);
    if (wanted != WANT_DECISIONS && k > 0) {
        result = scratch + p->intercepts.columns;
        score_classes(p, wanted, scratch, result + k, result);
    }
    if (wanted == WANT_PREDICTIONS && k > 0) {
        int64_t best = 0;
        for (int64_t i = 1; i < k; i++)
            best = result[i] > result[best] ? i : best;
        *result = matrix_get(p->classes, 0, best);
    } else if (wanted == WANT_PREDICTIONS && p->type == MERCER_ONE_CLASS) {
        *result = *result > 0 ? 1 : -1;
    }
    matrix_copy(mercer_matrix_float64(result, 1, out.columns), out);
}

typedef struct Request {
    const Predictor *p;
    Wanted wanted;
    Matrix x, out;
    int64_t batch;
} Request;

static mercer_status run_batch(mercer_context *context, Arena *arena, void *shared, int64_t index) {
    const Request *r = shared;
    const Predictor *p = r->p;
    int64_t k = p->classes.columns;
    int64_t first = index * r->batch;
    Matrix sums;
    double *scratch;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, min_int64(r->batch, r->x.rows - first),
                        p->group_count * p->groups->coefficients.columns, &sums));
    ALLOCATE(context, arena, scratch, p->intercepts.columns + k * (k + 2));
    TRY(sum_groups(context, arena, p, matrix_rows(r->x, first, sums.rows), sums));
    for (int64_t i = 0; i < sums.rows; i++)
        finish_row(p, r->wanted, matrix_address(sums, i, 0), scratch,
                   matrix_rows(r->out, first + i, 1));
    return MERCER_OK;
}

/* With many classes the votes are much of the work, so threads take batches of their own. */
static mercer_status run(mercer_context *context, const mercer_model *model, Wanted wanted,
                         Matrix x, Matrix out) {
    const Predictor *p = model->predictor;
    int64_t k = p->group_count;
    Request request = {p, wanted, x, out,
                       k == 1 ? BATCH_ENTRIES : min_int64(BATCH_ENTRIES / (k * k), 384)};
    bool shareable = k > 1 && !kernel_has_callback(model->kernel);
    double flops = (double)request.batch * (double)p->groups->coefficients.rows * (double)k *
                   program_cost(&p->expansion.program, p->expansion.points);
    TRY(progress_begin(context, "predicting"));
    TRY(run_tasks(context, run_batch, &request, divide_up(x.rows, request.batch),
                  shareable ? flops : 0));
    return progress_end(context);
}

mercer_status svm_predict(mercer_context *context, const mercer_model *model, Matrix x,
                          Matrix out) {
    return run(context, model, WANT_PREDICTIONS, x, out);
}

static mercer_status decide(mercer_context *context, const mercer_model *model, Matrix x,
                            Matrix out) {
    return run(context, model, WANT_DECISIONS, x, out);
}

static mercer_status estimate(mercer_context *context, const mercer_model *model, Matrix x,
                              Matrix out) {
    return run(context, model, WANT_PROBABILITIES, x, out);
}

int64_t mercer_model_class_count(const mercer_model *model) {
    return model && model->kind == &SVM_KIND
               ? ((const Predictor *)model->predictor)->classes.columns
               : 0;
}

bool model_predicts_labels(const mercer_model *model) {
    return mercer_model_class_count(model) > 0 ||
           (model->kind == &SVM_KIND &&
            ((const Predictor *)model->predictor)->type == MERCER_ONE_CLASS);
}

mercer_status mercer_svm_decide(mercer_context *context, const mercer_model *model,
                                const mercer_matrix *x, const mercer_matrix *out) {
    TRY(model_check_columns(context, model, x));
    if (model->kind != &SVM_KIND)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "only an SVM has decision values");
    const Predictor *p = model->predictor;
    TRY(matrix_check_output(context, "out", out, x->rows, p->intercepts.columns));
    return model_evaluate(context, model, decide, x, *out);
}

mercer_status mercer_svm_probabilities(mercer_context *context, const mercer_model *model,
                                       const mercer_matrix *x, const mercer_matrix *out) {
    TRY(model_check_columns(context, model, x));
    if (model->kind != &SVM_KIND || !((const Predictor *)model->predictor)->sigmoids.data)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the model is not a classifier that was fitted with the option probability");
    TRY(matrix_check_output(context, "out", out, x->rows, mercer_model_class_count(model)));
    return model_evaluate(context, model, estimate, x, *out);
}

const char *const *mercer_model_class_names(const mercer_model *model) {
    return mercer_model_class_count(model) ? ((const Predictor *)model->predictor)->class_names
                                           : NULL;
}

static mercer_status rank(mercer_context *context, const mercer_model *model, Matrix x,
                          Matrix out) {
    return run(context, model, WANT_SCORES, x, out);
}

mercer_status mercer_svm_class_scores(mercer_context *context, const mercer_model *model,
                                      const mercer_matrix *x, const mercer_matrix *out) {
    TRY(model_check_columns(context, model, x));
    if (mercer_model_class_count(model) == 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "only a classifier has scores for classes");
    TRY(matrix_check_output(context, "out", out, x->rows, mercer_model_class_count(model)));
    return model_evaluate(context, model, rank, x, *out);
}

mercer_status mercer_svm_weights(mercer_context *context, const mercer_model *model,
                                 const mercer_matrix *out) {
    REQUIRE(context, model);
    const Predictor *p = model->predictor;
    if (model->kind != &SVM_KIND || p->expansion.precomputed)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "only an SVM on columns has weights");
    TRY(matrix_check_output(context, "out", out, p->intercepts.columns,
                            p->expansion.points.columns));
    matrix_fill(*out, 0);
    Matrix points = p->expansion.points;
    for (int64_t own = 0, row = 0; own < p->group_count; own++) {
        Matrix coefficients = p->groups[own].coefficients;
        for (int64_t i = 0; i < coefficients.rows; i++, row++) {
            for (int64_t j = 0; j < coefficients.columns; j++) {
                int64_t pair = pair_index(p->group_count, own, j < own ? j : j + 1);
                double coefficient = matrix_get(coefficients, i, j);
                FOR_NONZEROS (points, row, entry) {
                    matrix_set(*out, pair, entry.column,
                               matrix_get(*out, pair, entry.column) + coefficient * entry.value);
                }
            }
        }
    }
    return MERCER_OK;
}
