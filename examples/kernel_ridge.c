/* Learns a surface from noisy samples, saves the model, loads it and tests it on new points.
 *
 *     cc kernel_ridge.c $(pkg-config --cflags --libs mercer) -lm
 */
#include <math.h>
#include <mercer/mercer.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TRAIN_ROWS = 1000,
    TEST_ROWS = 200,
    COLUMNS = 2
};

static const char *const PATH = "surface.mercer";

static void check(const mercer_context *context, mercer_status status) {
    if (status != MERCER_OK) {
        (void)fprintf(stderr, "error: %s\n", mercer_context_message(context));
        exit(EXIT_FAILURE);
    }
}

static double surface(const double *point) {
    return sin(point[0]) * cos(2 * point[1]);
}

static double uniform(double radius) {
    return radius * (2.0 * rand() / RAND_MAX - 1);
}

static void sample(int64_t rows, double *x, double *y) {
    for (int64_t i = 0; i < rows; i++) {
        for (int j = 0; j < COLUMNS; j++)
            x[i * COLUMNS + j] = uniform(3);
        y[i] = surface(&x[i * COLUMNS]) + uniform(0.05);
    }
}

static void train(mercer_context *context) {
    double x[TRAIN_ROWS * COLUMNS], y[TRAIN_ROWS];
    sample(TRAIN_ROWS, x, y);
    mercer_dataset data = {.x = mercer_matrix_float64(x, TRAIN_ROWS, COLUMNS),
                           .y = mercer_matrix_float64(y, TRAIN_ROWS, 1)};

    mercer_kernel_ridge_options options;
    mercer_kernel_ridge_options_init(&options, sizeof options);
    options.lambda = 0.01;

    mercer_kernel *kernel;
    mercer_model *model;
    check(context, mercer_kernel_parse(context, "rbf(l=[1.5, 0.75])", &kernel));
    check(context, mercer_kernel_ridge_fit(context, kernel, &data, &options, &model));
    check(context, mercer_model_save(context, model, PATH));
    printf("fitted %s, with a residual of %.1e\n", mercer_model_text(model, "kernel"),
           mercer_model_number(model, "residual"));
    mercer_model_destroy(model);
    mercer_kernel_destroy(kernel);
}

static mercer_scores test(mercer_context *context) {
    mercer_model *model;
    check(context, mercer_model_load(context, PATH, &model));

    double point[COLUMNS] = {1, 0.5}, prediction = 0;
    mercer_matrix row = mercer_matrix_float64(point, 1, COLUMNS);
    mercer_matrix out = mercer_matrix_float64(&prediction, 1, 1);
    check(context, mercer_model_predict(context, model, &row, &out));
    printf("at (1, 0.5): predicted %.3f, true %.3f\n", prediction, surface(point));

    double x[TEST_ROWS * COLUMNS], y[TEST_ROWS];
    sample(TEST_ROWS, x, y);
    mercer_matrix inputs = mercer_matrix_float64(x, TEST_ROWS, COLUMNS);
    mercer_matrix targets = mercer_matrix_float64(y, TEST_ROWS, 1);
    mercer_scores scores;
    check(context, mercer_model_score(context, model, &inputs, &targets, &scores));
    mercer_model_destroy(model);
    return scores;
}

int main(void) {
    mercer_context *context = mercer_context_create();
    if (!context)
        return EXIT_FAILURE;
    train(context);
    mercer_scores scores = test(context);
    printf("on new points: rmse %.3f, r2 %.4f\n", scores.rmse, scores.r2);
    mercer_context_destroy(context);
    return scores.r2 > 0.99 ? EXIT_SUCCESS : EXIT_FAILURE;
}
