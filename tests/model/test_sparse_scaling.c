#include "sparse_support.h"

static Matrix fit_and_predict(Fixture *f, mercer_scaling scale, Matrix x, Matrix y,
                              mercer_model **model) {
    mercer_kernel *kernel;
    mercer_kernel_ridge_options options;
    mercer_kernel_ridge_options_init(&options, sizeof options);
    options.lambda = 0.1;
    options.scale = scale;
    assert_ok(f, mercer_kernel_parse(f->context, "rbf(l=6)", &kernel));
    mercer_dataset data = {.x = x, .y = y};
    assert_ok(f, mercer_kernel_ridge_fit(f->context, kernel, &data, &options, model));
    mercer_kernel_destroy(kernel);
    Matrix out = random_matrix(f, MERCER_FLOAT64, x.rows, 1);
    assert_ok(f, mercer_model_predict(f->context, *model, &x, &out));
    return out;
}

/* A distance does not feel the centring that wide rows go without. */
static void wide_rows_are_standardised_without_being_expanded(void **state) {
    Fixture *f = *state;
    Matrix x = mostly_zeros(f, 200, 40, 0.1), y = random_matrix(f, MERCER_FLOAT64, 200, 1);
    mercer_model *narrow, *wide;
    Matrix expected = fit_and_predict(f, MERCER_SCALE_STANDARD, x, y, &narrow);
    mercer_context_set_memory(f->context, 64 << 20);
    Matrix found = fit_and_predict(f, MERCER_SCALE_STANDARD, as_sparse(f, x, 25000), y, &wide);
    for (int64_t i = 0; i < x.rows; i++)
        assert_close(matrix_get(found, i, 0), matrix_get(expected, i, 0), 1e-9);
    mercer_model_destroy(narrow);
    mercer_model_destroy(wide);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(wide_rows_are_standardised_without_being_expanded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
