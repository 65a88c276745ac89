/* svm-train's fit. Our classifier sorts its classes, so it is given their places in LIBSVM's order.
 */
#include "base/options.h"
#include "model/classes.h"
#include "model/libsvm/libsvm.h"

typedef struct Training {
    mercer_dataset data;
    mercer_svm_options options;
    double labels[MERCER_MAX_CLASSES];
    int64_t class_count;
    Selection numbers; /* for a precomputed kernel: each row's own, counting from 0 */
} Training;

static mercer_status check_rows(mercer_context *context, const LibsvmProblem *problem) {
    bool classifies = svm_classifies(problem->options.type);
    for (int64_t i = 0; i < problem->x.rows; i++) {
        double label = matrix_get(problem->y, i, 0);
        if (classifies && !libsvm_is_label(label))
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "row %" PRId64 " has the label %g, but classes are 32-bit whole numbers: "
                        "other targets need a regression (-s 3)",
                        i + 1, label);
        if (problem->kernel.type == MERCER_LIBSVM_PRECOMPUTED &&
            !libsvm_is_row_number(matrix_get(problem->x, i, 0), problem->x.columns - 1))
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "with a precomputed kernel, row %" PRId64
                        " must start with 0:N, where N is "
                        "its own index among the values, from 1 to %" PRId64,
                        i + 1, problem->x.columns - 1);
    }
    return MERCER_OK;
}

mercer_status libsvm_pose(mercer_context *context, const mercer_dataset *data,
                          const mercer_libsvm_kernel *kernel, const mercer_svm_options *options,
                          LibsvmProblem *problem) {
    REQUIRE(context, kernel);
    TRY(dataset_check(context, data));
    if (data->y.columns != 1 || data->weights)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "LIBSVM takes one target, and no row weights");
    if ((unsigned)kernel->type > MERCER_LIBSVM_PRECOMPUTED)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "the kernel's type is not one of LIBSVM's");
    *problem = (LibsvmProblem){data->x, data->y, *kernel};
    mercer_svm_options *settings = &problem->options;
    mercer_svm_options_init(settings, sizeof *settings);
    TRY(options_accept(context, mercer_svm_option_table(), options, settings, sizeof *settings));
    if (settings->probability && settings->type == MERCER_ONE_CLASS)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "a one-class SVM has no probabilities");
    settings->scale = MERCER_SCALE_NONE;
    settings->class_names = (mercer_classes){0};
    if (settings->type != MERCER_C_SVC)
        settings->class_weights = (Matrix){0};
    if (settings->class_weights.rows) {
        const Matrix *weights = &settings->class_weights;
        TRY(matrix_check_output(context, "class_weights", weights, weights->rows, 2));
    }
    if (kernel->gamma == 0 && data->x.columns > 1)
        problem->kernel.gamma = 1 / (double)(data->x.columns - 1);
    return check_rows(context, problem);
}

/* The number of classes if the label is not among them. */
static int64_t place_of(const Training *t, double label) {
    int64_t place = 0;
    while (place < t->class_count && t->labels[place] != label)
        place++;
    return place;
}

static mercer_status find_classes(mercer_context *context, Training *t) {
    for (int64_t i = 0; i < t->data.y.rows; i++) {
        double label = matrix_get(t->data.y, i, 0) + 0.0;
        if (place_of(t, label) < t->class_count)
            continue;
        if (t->class_count == MERCER_MAX_CLASSES)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "there are over %d classes: a continuous target needs a regression (-s 3)",
                        MERCER_MAX_CLASSES);
        t->labels[t->class_count++] = label;
    }
    if (t->class_count == 2 && t->labels[0] == -1 && t->labels[1] == 1) {
        t->labels[0] = 1;
        t->labels[1] = -1;
    }
    return MERCER_OK;
}

/* Replaces a matrix by a copy with places for the labels in its first column. */
static mercer_status number_classes(mercer_context *context, Arena *arena, const Training *t,
                                    Matrix *labelled) {
    if (labelled->rows > 0)
        TRY(matrix_duplicate(context, arena, *labelled, labelled));
    for (int64_t i = 0; i < labelled->rows; i++)
        matrix_set(*labelled, i, 0, (double)place_of(t, matrix_get(*labelled, i, 0)));
    return MERCER_OK;
}

/* Replaces x by the square matrix of its rows' values with each other. */
static mercer_status gather_gram(mercer_context *context, Arena *arena, Training *t) {
    Matrix x = t->data.x, values;
    int64_t n = x.rows, *numbers;
    TRY(mercer_context_check_memory(context, (double)n * (double)n * sizeof(double),
                                    "the precomputed kernel"));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, n, &t->data.x));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, 1, x.columns, &values));
    ALLOCATE(context, arena, numbers, n);
    for (int64_t i = 0; i < n; i++)
        numbers[i] = (int64_t)matrix_get(x, i, 0) - 1;
    for (int64_t i = 0; i < n; i++) {
        matrix_copy(matrix_rows(x, i, 1), values);
        for (int64_t j = 0; j < n; j++)
            matrix_set(t->data.x, i, j, matrix_get(values, 0, 1 + numbers[j]));
    }
    t->numbers = (Selection){numbers, n};
    return MERCER_OK;
}

static mercer_status describe_lone_class(mercer_context *context, const Training *t,
                                         LibsvmModel *form) {
    form->class_count = 1;
    ALLOCATE(context, &form->arena, form->labels, 1);
    ALLOCATE(context, &form->arena, form->counts, 1);
    ALLOCATE(context, &form->arena, form->rho, 1);
    form->labels[0] = t->labels[0];
    form->a = form->b = t->options.probability ? form->rho : NULL; /* lists for no pairs */
    return MERCER_OK;
}

static mercer_status keep_report(mercer_context *context, const mercer_model *model,
                                 LibsvmModel *form) {
    Matrix table = *state_find_array(&model->state, "machines");
    ALLOCATE(context, &form->arena, form->machines, table.rows);
    for (int64_t pair = 0; pair < table.rows; pair++) {
        const double *row = matrix_address(table, pair, 0);
        form->machines[pair] = (mercer_libsvm_machine){(int64_t)row[2], (int64_t)row[3],
                                                       (int64_t)row[4], row[1], form->rho[pair]};
    }
    json_t *notes = json_incref(json_object_get(model->state.metadata, "notes"));
    TRY(adopt_json(context, &form->arena, notes));
    ALLOCATE(context, &form->arena, form->notes, (int64_t)json_array_size(notes) + 1);
    for (size_t i = 0; i < json_array_size(notes); i++)
        form->notes[i] = json_string_value(json_array_get(notes, i));
    return MERCER_OK;
}

static mercer_status train(mercer_context *context, Arena *arena, Training *t, LibsvmModel *form) {
    mercer_kernel *kernel;
    TRY(libsvm_parse_kernel(context, arena, form->kernel, &kernel));
    t->options.probability &= libsvm_classifies(form);
    if (libsvm_classifies(form)) {
        TRY(find_classes(context, t));
        if (t->class_count == 1)
            return describe_lone_class(context, t, form);
        TRY(number_classes(context, arena, t, &t->data.y));
        TRY(number_classes(context, arena, t, &t->options.class_weights));
    }
    if (form->kernel.type == MERCER_LIBSVM_PRECOMPUTED)
        TRY(gather_gram(context, arena, t));
    mercer_model *model;
    TRY(mercer_svm_fit(context, kernel, &t->data, &t->options, &model));
    TRY(adopt_model(context, arena, model));
    if (json_object_get(model->state.metadata, "centred"))
        TRY(model_add_note(context, model,
                           "A feature lies far from 0, so predictions from a LIBSVM model lose "
                           "digits: use svm-scale first."));
    TRY(libsvm_describe(context, model, 0, t->numbers, form));
    for (int64_t c = 0; form->labels && c < form->class_count; c++)
        form->labels[c] = t->labels[(int64_t)form->labels[c]];
    return keep_report(context, model, form);
}

mercer_status libsvm_train(mercer_context *context, const LibsvmProblem *problem,
                           LibsvmModel *form) {
    Training training = {{problem->x, problem->y}, problem->options};
    form->type = problem->options.type;
    form->kernel = problem->kernel;
    Arena arena = {0};
    return arena_finish(&arena, train(context, &arena, &training, form));
}

static mercer_status train_in_full(mercer_context *context, const LibsvmProblem *problem,
                                   LibsvmModel *form) {
    TRY(libsvm_train(context, problem, form));
    if (libsvm_classifies(form) || !problem->options.probability)
        return MERCER_OK;
    ALLOCATE(context, &form->arena, form->a, 1);
    return libsvm_noise_scale(context, problem, form->a);
}

mercer_status mercer_libsvm_train(mercer_context *context, const mercer_dataset *data,
                                  const mercer_libsvm_kernel *kernel,
                                  const mercer_svm_options *options, mercer_libsvm_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    LibsvmProblem problem;
    TRY(libsvm_pose(context, data, kernel, options, &problem));
    LibsvmModel made = {0};
    return libsvm_model_finish(context, train_in_full(context, &problem, &made), &made, model);
}
