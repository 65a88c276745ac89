/* Kernel ridge and Gaussian processes as fit callbacks, and data to validate them on. */
#ifndef MERCER_TESTS_MODEL_VALIDATED_H
#define MERCER_TESTS_MODEL_VALIDATED_H

#include "model/fitted.h"

typedef struct Learner {
    const mercer_kernel *kernel;
    mercer_kernel_ridge_options ridge;
    const mercer_gp_options *gp; /* in place of those, if not NULL */
    int fits;
} Learner;

static inline void release_parsed(void *kernel) {
    mercer_kernel_destroy(kernel);
}

static inline Learner learner(Fixture *f, const char *expression, double lambda, bool intercept) {
    mercer_kernel *kernel = NULL;
    assert_ok(f, mercer_kernel_parse(f->context, expression, &kernel));
    assert_ok(f, arena_adopt(f->context, &f->arena, kernel, release_parsed));
    Learner made = {.kernel = kernel};
    mercer_kernel_ridge_options_init(&made.ridge, sizeof made.ridge);
    made.ridge.lambda = lambda;
    made.ridge.intercept = intercept;
    return made;
}

static inline mercer_status learn(void *user, mercer_context *context, const mercer_dataset *data,
                                  const int64_t *rows, mercer_model **model) {
    Learner *l = user;
    (void)rows;
    l->fits++;
    return l->gp ? mercer_gp_fit(context, l->kernel, data, l->gp, model)
                 : mercer_kernel_ridge_fit(context, l->kernel, data, &l->ridge, model);
}

static inline mercer_validation_options leave_each_out(bool refit) {
    mercer_validation_options options;
    mercer_validation_options_init(&options, sizeof options);
    options.loo = true;
    options.refit = refit;
    return options;
}

static inline mercer_validation validate(Fixture *f, Learner *l, mercer_dataset data,
                                         mercer_validation_options options, const Matrix *out) {
    mercer_validation result;
    options.precomputed = mercer_kernel_is_precomputed(l->kernel);
    assert_ok(f, mercer_cross_validate(f->context, learn, l, &data, &options, out, &result));
    return result;
}

/* Target j is a smooth function, plus j + 1 times the noise. */
static inline mercer_dataset smooth_data(Fixture *f, int64_t rows, int64_t targets, double noise) {
    mercer_dataset data = {random_matrix(f, MERCER_FLOAT64, rows, 2),
                           .y = random_matrix(f, MERCER_FLOAT64, rows, targets)};
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < targets; j++)
            matrix_set(data.y, i, j,
                       3 + sin(2 * matrix_get(data.x, i, 0)) * matrix_get(data.x, i, 1) +
                           noise * (double)(j + 1) * matrix_get(data.y, i, j));
    return data;
}

/* Uneven weights, some of them 0, and some rows with the same inputs. */
static inline void roughen(Fixture *f, mercer_dataset *data) {
    double *weights = random_matrix(f, MERCER_FLOAT64, data->x.rows, 1).data;
    for (int64_t i = 0; i < data->x.rows; i++) {
        weights[i] = i % 17 == 5 ? 0 : exp(weights[i]);
        if (i % 13 == 12 && i < 60)
            matrix_copy(matrix_rows(data->x, i - 4, 1), matrix_rows(data->x, i, 1));
    }
    data->weights = weights;
}

static inline const int64_t *random_labels(Fixture *f, int64_t rows, int64_t count) {
    int64_t *labels = arena_allocate(f->context, &f->arena, rows, sizeof *labels);
    for (int64_t i = 0; i < rows; i++)
        labels[i] = 7 * (int64_t)((double)count * pow(draw_uniform(&f->draws), 2)) - 20;
    return labels;
}

#endif
