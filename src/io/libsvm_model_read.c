/* A header of keywords and their values, then "SV" and a line for each support vector. */
#include "io/libsvm_model.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

typedef enum Key {
    KEY_TYPE,
    KEY_KERNEL,
    KEY_DEGREE,
    KEY_GAMMA,
    KEY_COEF0,
    KEY_CLASSES,
    KEY_TOTAL,
    KEY_RHO,
    KEY_LABELS,
    KEY_A,
    KEY_B,
    KEY_MARKS,
    KEY_COUNTS,
    KEY_VECTORS,
    KEY_COUNT
} Key;

static const char *const KEYS[] = {"svm_type", "kernel_type",        "degree", "gamma", "coef0",
                                   "nr_class", "total_sv",           "rho",    "label", "probA",
                                   "probB",    "prob_density_marks", "nr_sv",  "SV",    NULL};

typedef struct Reading {
    mercer_context *context;
    LibsvmModel *model;
    Source source;
    Line line;
    bool seen[KEY_COUNT];
    int64_t total;
} Reading;

#define REFUSE(r, format, ...)                                                                     \
    FAIL_AT((r)->context, &(r)->source, (r)->source.line, ": " format, __VA_ARGS__)

static mercer_status take_choice(Reading *r, const char *const *words, const char *what,
                                 int64_t *choice) {
    for (*choice = 0; words[*choice]; ++*choice)
        if (line_take_word(&r->line, words[*choice]))
            return MERCER_OK;
    return line_fail(r->context, &r->line, what);
}

static mercer_status take_list(Reading *r, Key key, double **list) {
    if (!r->seen[KEY_CLASSES])
        return REFUSE(r, "%s must come after nr_class", KEYS[key]);
    bool per_class = key == KEY_LABELS || key == KEY_COUNTS;
    int64_t count = per_class ? r->model->class_count : libsvm_pair_count(r->model);
    ALLOCATE(r->context, &r->model->arena, *list, count + 1);
    for (int64_t i = 0; i < count; i++)
        TRY(line_take_number(r->context, &r->line, KEYS[key], *list + i));
    return MERCER_OK;
}

static mercer_status take_value(Reading *r, Key key) {
    LibsvmModel *model = r->model;
    mercer_status status = MERCER_OK;
    int64_t whole = 0;
    switch (key) {
    case KEY_TYPE:
        status = take_choice(r, LIBSVM_TYPES, "a type of SVM", &whole);
        model->type = (mercer_svm_type)whole;
        return status;
    case KEY_KERNEL:
        status = take_choice(r, LIBSVM_KERNELS, "one of LIBSVM's kernels", &whole);
        model->kernel.type = (mercer_libsvm_kernel_type)whole;
        return status;
    case KEY_DEGREE:
        status = line_take_whole(r->context, &r->line, KEYS[key], 0, INT32_MAX, &whole);
        model->kernel.degree = (int)whole;
        return status;
    case KEY_GAMMA:
        return line_take_number(r->context, &r->line, KEYS[key], &model->kernel.gamma);
    case KEY_COEF0:
        return line_take_number(r->context, &r->line, KEYS[key], &model->kernel.coef0);
    case KEY_CLASSES:
        return line_take_whole(r->context, &r->line, KEYS[key], 1, MERCER_MAX_CLASSES,
                               &model->class_count);
    case KEY_TOTAL:
        return line_take_whole(r->context, &r->line, KEYS[key], 0, INT32_MAX, &r->total);
    case KEY_RHO:
        return take_list(r, key, &model->rho);
    case KEY_LABELS:
        return take_list(r, key, &model->labels);
    case KEY_A:
        return take_list(r, key, &model->a);
    case KEY_B:
        return take_list(r, key, &model->b);
    case KEY_COUNTS:
        return take_list(r, key, &model->counts);
    default: /* the marks serve only the probabilities of one class, which are not offered */
        r->line.at = key == KEY_MARKS ? r->line.end : r->line.at;
        return MERCER_OK;
    }
}

static mercer_status read_header(Reading *r) {
    while (!r->seen[KEY_VECTORS]) {
        TRY(line_next_whole(r->context, &r->source, &r->line));
        if (!r->line.at)
            return REFUSE(r, "the model is cut short, before its line '%s'", KEYS[KEY_VECTORS]);
        int64_t key = 0;
        TRY(take_choice(r, KEYS, "a keyword of a LIBSVM model", &key));
        if (r->seen[key])
            return REFUSE(r, "%s is given twice", KEYS[key]);
        r->seen[key] = true;
        TRY(take_value(r, (Key)key));
        TRY(line_finish(r->context, &r->line));
    }
    return MERCER_OK;
}

static mercer_status check_keys(Reading *r) {
    const LibsvmModel *model = r->model;
    bool classifies = libsvm_classifies(model);
    const bool needed[KEY_COUNT] = {[KEY_TYPE] = true,
                                    [KEY_KERNEL] = true,
                                    [KEY_DEGREE] = model->kernel.type == MERCER_LIBSVM_POLYNOMIAL,
                                    [KEY_GAMMA] = libsvm_uses_gamma(model->kernel),
                                    [KEY_COEF0] = libsvm_uses_coef0(model->kernel),
                                    [KEY_CLASSES] = true,
                                    [KEY_TOTAL] = true,
                                    [KEY_RHO] = true,
                                    [KEY_LABELS] = classifies,
                                    [KEY_A] = r->seen[KEY_B],
                                    [KEY_B] = classifies && r->seen[KEY_A],
                                    [KEY_COUNTS] = classifies};
    for (int key = 0; key < KEY_COUNT; key++)
        if (needed[key] && !r->seen[key])
            return REFUSE(r, "the header ends without %s", KEYS[key]);
    if (!classifies && (model->class_count != 2 || model->labels || model->counts || model->b))
        return REFUSE(r, "the header has classes, but its type is %s", LIBSVM_TYPES[model->type]);
    return MERCER_OK;
}

static mercer_status check_counts(Reading *r) {
    const double *counts = r->model->counts;
    double sum = 0;
    for (int64_t c = 0; counts && c < r->model->class_count; c++)
        sum += counts[c] >= 0 && counts[c] == floor(counts[c]) ? counts[c] : (double)INFINITY;
    if (counts && sum != (double)r->total)
        return REFUSE(r, "the header's nr_sv does not add up to its total_sv of %" PRId64,
                      r->total);
    return MERCER_OK;
}

static mercer_status read_vector(Reading *r) {
    LibsvmModel *model = r->model;
    LibsvmRows *rows = &model->rows;
    TRY(libsvm_rows_add(r->context, rows, &r->line, model->class_count - 1, "a coefficient"));
    if (model->kernel.type == MERCER_LIBSVM_PRECOMPUTED &&
        !libsvm_is_row_number(matrix_get(libsvm_rows_matrix(rows), rows->count - 1, 0),
                              MERCER_LIBSVM_MAX_INDEX))
        return REFUSE(r, "expected 0:N, for a training row N from 1 to %d",
                      MERCER_LIBSVM_MAX_INDEX);
    return MERCER_OK;
}

static mercer_status read_vectors(Reading *r) {
    LibsvmRows *rows = &r->model->rows;
    while (rows->count < r->total) {
        TRY(line_next_whole(r->context, &r->source, &r->line));
        if (!r->line.at)
            return REFUSE(r, "the model is cut short, after %" PRId64 " of %" PRId64 " vectors",
                          rows->count, r->total);
        TRY(read_vector(r));
    }
    TRY(line_next(r->context, &r->source, &r->line));
    if (r->line.at)
        return REFUSE(r, "the model goes on past its %" PRId64 " vectors", r->total);
    r->model->vectors = libsvm_rows_matrix(rows);
    r->model->coefficients = mercer_matrix_float64((double *)rows->leading.bytes, rows->count,
                                                   r->model->class_count - 1);
    return MERCER_OK;
}

static mercer_status read_model(Reading *r, const char *path) {
    TRY(progress_begin(r->context, "reading the model"));
    TRY(source_open(r->context, path, NULL, &r->source));
    r->source.holding = false;
    TRY(read_header(r));
    TRY(check_keys(r));
    TRY(check_counts(r));
    TRY(read_vectors(r));
    return progress_end(r->context);
}

mercer_status libsvm_model_read(mercer_context *context, const char *path, LibsvmModel *model) {
    Reading reading = {context, model};
    mercer_status status = read_model(&reading, path);
    source_close(&reading.source);
    return status;
}

mercer_status mercer_libsvm_model_read(mercer_context *context, const char *path,
                                       mercer_libsvm_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    REQUIRE(context, path);
    LibsvmModel made = {0};
    return libsvm_model_finish(context, libsvm_model_read(context, path, &made), &made, model);
}

bool libsvm_model_recognise(int file) {
    char start[sizeof "svm_type"] = "";
    return pread(file, start, sizeof start - 1, 0) > 0 && strcmp(start, KEYS[KEY_TYPE]) == 0;
}
