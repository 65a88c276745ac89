/* One of our SVMs in LIBSVM's form. */
#include "base/number.h"
#include "base/options.h"
#include "base/sparse.h"
#include "kernel/tree.h"
#include "model/encoding/encoding.h"
#include "model/libsvm/libsvm.h"

#include <string.h>

/* *copy = the entries of a matrix times a factor, row by row. Adding 0 turns -0 into 0. */
static mercer_status copy_scaled(mercer_context *context, LibsvmModel *form, Matrix source,
                                 double factor, double **copy) {
    ALLOCATE(context, &form->arena, *copy, source.rows * source.columns + 1);
    for (int64_t i = 0; i < source.rows; i++)
        for (int64_t j = 0; j < source.columns; j++)
            (*copy)[i * source.columns + j] = factor * matrix_get(source, i, j) + 0.0;
    return MERCER_OK;
}

static mercer_status describe_points(mercer_context *context, Arena *arena,
                                     const mercer_model *model, int64_t base, LibsvmModel *form) {
    Matrix points;
    SparseBuilder vectors;
    TRY(state_require_rows(context, arena, &model->state, "points", model->column_count, &points));
    TRY(sparse_begin(context, &form->arena, points.rows, base + points.columns,
                     matrix_stored_count(points), &vectors));
    for (int64_t i = 0; i < points.rows; i++) {
        FOR_NONZEROS (points, i, entry)
            sparse_append(&vectors, base + entry.column, entry.value);
        sparse_end_row(&vectors);
    }
    form->vectors = vectors.matrix;
    return MERCER_OK;
}

static mercer_status describe_support(mercer_context *context, Matrix support, Selection numbers,
                                      LibsvmModel *form) {
    SparseBuilder vectors;
    TRY(sparse_begin(context, &form->arena, support.rows, 1, support.rows, &vectors));
    for (int64_t i = 0; i < support.rows; i++) {
        int64_t row = (int64_t)matrix_get(support, i, 0);
        sparse_append(&vectors, 0, (double)selected(numbers, row) + 1);
        sparse_end_row(&vectors);
    }
    form->vectors = vectors.matrix;
    return MERCER_OK;
}

static mercer_status describe_classes(mercer_context *context, const State *state,
                                      LibsvmModel *form) {
    Matrix labels = *state_find_array(state, "classes"), counts;
    form->class_count = labels.columns;
    TRY(state_require_array(context, state, "support_counts", 1, labels.columns, &counts));
    TRY(copy_scaled(context, form, labels, 1, &form->labels));
    TRY(copy_scaled(context, form, counts, 1, &form->counts));
    if (!json_is_true(json_object_get(state->metadata, "probability")))
        return MERCER_OK;
    Matrix sigmoids = *state_find_array(state, "sigmoids");
    TRY(copy_scaled(context, form, matrix_rows(sigmoids, 0, 1), -1, &form->a));
    return copy_scaled(context, form, matrix_rows(sigmoids, 1, 1), 1, &form->b);
}

/* A linear machine that was centred has its intercept on raw columns as its value at the origin. */
static mercer_status uncentre(mercer_context *context, const mercer_model *model, LibsvmModel *form,
                              Matrix *intercepts) {
    static const double zero = 0;
    Matrix origin = {(void *)&zero, 1, model->column_count, 0, 0, MERCER_FLOAT64};
    TRY(matrix_allocate(context, &form->arena, MERCER_FLOAT64, 1, intercepts->columns, intercepts));
    return mercer_svm_decide(context, model, &origin, intercepts);
}

mercer_status libsvm_describe(mercer_context *context, const mercer_model *model, int64_t base,
                              Selection numbers, LibsvmModel *form) {
    const State *state = &model->state;
    form->class_count = 2;
    if (libsvm_classifies(form))
        TRY(describe_classes(context, state, form));
    Matrix coefficients = *state_find_array(state, "coefficients");
    double sign = libsvm_sign(form), *signed_coefficients;
    Matrix intercepts = *state_find_array(state, "intercepts");
    if (json_object_get(state->metadata, "centred"))
        TRY(uncentre(context, model, form, &intercepts));
    TRY(copy_scaled(context, form, intercepts, -sign, &form->rho));
    TRY(copy_scaled(context, form, coefficients, sign, &signed_coefficients));
    form->coefficients =
        mercer_matrix_float64(signed_coefficients, coefficients.rows, coefficients.columns);
    if (form->kernel.type == MERCER_LIBSVM_PRECOMPUTED)
        return describe_support(context, *state_find_array(state, "support"), numbers, form);
    Arena arena = {0};
    return arena_finish(&arena, describe_points(context, &arena, model, base, form));
}

/* NaN unless it is the same number for every column. */
static double single_number(const Parameter *parameter) {
    if (!parameter->type || parameter_type_is_matrix(parameter->type))
        return NAN;
    for (int64_t j = 1; j < parameter->count; j++)
        if (parameter->values[j].number != parameter->values[0].number)
            return NAN;
    return parameter->values[0].number;
}

static bool translate_term(const Term *term, mercer_libsvm_kernel *kernel) {
    const char *name = term->type->name;
    const Parameter *length = &term->parameters[SLOT_TRANSFORM];
    *kernel = (mercer_libsvm_kernel){.gamma = single_number(&term->parameters[SLOT_A]),
                                     .coef0 = single_number(&term->parameters[SLOT_B])};
    if (strcmp(name, "poly") == 0 || strcmp(name, "power") == 0) {
        double degree = single_number(&term->parameters[SLOT_C]);
        kernel->type = MERCER_LIBSVM_POLYNOMIAL;
        kernel->degree = (int)degree;
        return kernel->degree == degree;
    }
    if (strcmp(name, "rbf") == 0) {
        double number = single_number(length);
        kernel->type = MERCER_LIBSVM_RBF;
        kernel->gamma = length->type->form == FORM_SQUARED_RATE ? number : 0.5 / (number * number);
        return isfinite(kernel->gamma);
    }
    for (; LIBSVM_KERNELS[kernel->type]; kernel->type++)
        if (strcmp(name, LIBSVM_KERNELS[kernel->type]) == 0)
            return !length->type;
    return false;
}

static bool changes_columns(const Encoding *encoding) {
    return encoding && (!encoding_keeps_columns(encoding) || encoding_changes_numbers(encoding));
}

static mercer_status translate(mercer_context *context, const mercer_model *model,
                               LibsvmModel *form) {
    if (model->kind != &SVM_KIND)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "only an SVM can be a LIBSVM model, but this is of kind '%s'",
                    model->kind->name);
    mercer_svm_options options;
    mercer_svm_options_init(&options, sizeof options);
    TRY(options_load(context, mercer_svm_option_table(), &model->state, &options));
    form->type = options.type;
    if (state_find_array(&model->state, "means") || changes_columns(model->encoding))
        return FAIL(
            context, MERCER_INVALID_ARGUMENT,
            "the model centres, scales, encodes or leaves out columns, which LIBSVM's cannot do");
    const Node *root = model->kernel->root;
    if (root->kind != NODE_TERM || root->term.columns ||
        !translate_term(&root->term, &form->kernel))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "LIBSVM has only linear, poly, sigmoid, precomputed and rbf with one length, "
                    "on all columns; the model's kernel is %.200s",
                    mercer_kernel_text(model->kernel));
    return MERCER_OK;
}

/* A class with a name is known by that. */
static mercer_status settle_labels(mercer_context *context, const mercer_model *model,
                                   LibsvmModel *form) {
    const char *const *names = mercer_model_class_names(model);
    for (int64_t c = 0; form->labels && c < form->class_count; c++) {
        char number[NUMBER_CAPACITY];
        number_format(form->labels[c], number);
        const char *name = names ? names[c] : number, *end = NULL;
        form->labels[c] = number_parse(name, &end);
        if (end == name || *end || !libsvm_is_label(form->labels[c]))
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "LIBSVM's classes are 32-bit whole numbers, but one here is '%.100s'",
                        name);
    }
    return MERCER_OK;
}

static mercer_status export(mercer_context *context, const mercer_model *model, LibsvmModel *form,
                            mercer_output *output) {
    TRY(translate(context, model, form));
    int64_t base = mercer_model_number(model, "index_base") != 0;
    if (mercer_model_number(model, "index_width") >= 0 && model->column_names)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the model reads only chosen indices, which LIBSVM's cannot do");
    TRY(libsvm_describe(context, model, base, select_all(model->column_count), form));
    TRY(settle_labels(context, model, form));
    return mercer_libsvm_model_write(context, form, output);
}

mercer_status mercer_libsvm_export(mercer_context *context, const mercer_model *model,
                                   mercer_output *output) {
    REQUIRE(context, model);
    LibsvmModel form = {0};
    mercer_status status = export(context, model, &form, output);
    libsvm_model_release(&form);
    return status;
}
