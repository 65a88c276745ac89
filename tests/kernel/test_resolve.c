#include "expressions.h"

/* Means 3, 4, 7 and deviations 3, 4, 0. */
static const double ROWS[] = {0, 0, 7, 6, 8, 7};
static const char *const NAMES[] = {"lon", " Depth ", "LON"};

static KernelData table(void) {
    return (KernelData){mercer_matrix_float64(ROWS, 2, 3), .column_names = NAMES};
}

static void assert_resolves(Fixture *fixture, KernelData data, const char *expression,
                            const char *expected) {
    assert_string_equal(mercer_kernel_text(resolved(fixture, expression, data)), expected);
}

static void assert_unresolved(Fixture *fixture, KernelData data, const char *expression,
                              mercer_status status, const char *words) {
    const mercer_kernel *kernel = NULL;
    assert_fails(fixture,
                 kernel_resolve(fixture->context, &fixture->arena, parsed(fixture, expression),
                                &data, &kernel),
                 status, words);
}

static void open_parameters_get_starting_values(void **state) {
    static const char *const CASES[][2] = {
        {"rbf", "rbf(l=5)"},
        {"a: matern52[1] * rq[lon]", "a: matern52[1](l=4) * rq[lon](l=3, alpha=1)"},
        {"laplace_l1", "laplace_l1(l=7)"},
        {"laplace_l1(ard)", "laplace_l1(l=[6, 8, inf])"},
        {"rbf[0, 1, 0, 1](ard)", "rbf[0, 1, 0, 1](l=[6, 8, 6, 8])"},
        {"rbf[2]", "rbf[2](l=1)"},
        {"rbf(sigma=~2)", "rbf(sigma=2)"},
        {"rbf(ard, l=~2)", "rbf(l=[2, 2, 2])"},
        {"rbf(l=1..10) + rbf(l=1..2) + rbf(l=8..inf)", "rbf(l=5) + rbf(l=2) + rbf(l=8)"},
        {"laplace_l1(ard, l=7..100)", "laplace_l1(l=[7, 8, 100])"},
        {"laplace_l1(l=[1, 1..20, ~3])", "laplace_l1(l=[1, 8, 3])"},
        {"rbf[1](gamma=0..1)", "rbf[1](gamma=0.03125)"},
        {"laplace_l2[1](gamma=0..1)", "laplace_l2[1](gamma=0.25)"},
        {"~2 * linear + 3..4 * poly + const",
         "2 * linear + 3 * poly(degree=2, gamma=1, coef0=1) + const(value=1)"},
        {"periodic[0]", "periodic[0](period=6, l=1)"},
        {"periodic", "periodic(period=[6, 8, 1], l=1)"},
        {"periodic(period=1..100)", "periodic(period=8, l=1)"},
        {"chi2[1, 2]", "chi2[1, 2](gamma=0.25)"},
        {"sigmoid[1]", "sigmoid[1](gamma=0.03125, coef0=1)"}};
    for (size_t i = 0; i < COUNT(CASES); i++) {
        assert_resolves(*state, table(), CASES[i][0], CASES[i][1]);
        KernelData shape = table();
        shape.x.rows = 0;
        assert_resolves(*state, shape, CASES[i][1], CASES[i][1]);
    }
}

static void a_length_per_column_affects_only_omitted_lengths(void **state) {
    KernelData data = table();
    data.length_per_column = true;
    assert_resolves(*state, data, "laplace_l1 + rbf(l=~2) + linear",
                    "laplace_l1(l=[6, 8, inf]) + rbf(l=2) + linear");
}

static void a_row_of_weight_zero_is_not_seen(void **state) {
    const double rows[] = {1, 1e9, 5};
    KernelData data = {mercer_matrix_float64(rows, 3, 1), .weights = (const double[]){2, 0, 2}};
    assert_resolves(*state, data, "rbf * periodic", "rbf(l=2) * periodic(period=4, l=1)");
}

static void starts_follow_the_units_and_paste_back_exactly(void **state) {
    Fixture *fixture = *state;
    const char *expression = "rbf + matern32(ard) + laplace_l1 + laplace_l1(ard)";
    KernelData data = {.x = random_matrix(fixture, MERCER_FLOAT64, 20, 4)};
    Program before = lowered(fixture, resolved(fixture, expression, data), 4);
    for (int64_t i = 0; i < data.x.rows * data.x.columns; i++)
        ((double *)data.x.data)[i] *= 0x1p600;
    const char *text = mercer_kernel_text(resolved(fixture, expression, data));
    Program after = lowered(fixture, resolved(fixture, text, no_rows(4)), 4);
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            assert_close(leaf_scale(&after.leaves[i], j) * 0x1p600,
                         leaf_scale(&before.leaves[i], j), 0);
}

static void names_match_exactly_before_loosely(void **state) {
    Fixture *fixture = *state;
    const mercer_kernel *kernel = resolved(fixture, "linear[LON, depth, lon]", table());
    KernelData unnamed = no_rows(3);
    assert_ok(fixture,
              kernel_resolve(fixture->context, &fixture->arena, kernel, &unnamed, &kernel));
    assert_memory_equal(lowered(fixture, kernel, 3).leaves->columns, ((int64_t[]){2, 1, 0}),
                        3 * sizeof(int64_t));

    KernelData moved = no_rows(3);
    moved.column_names = (const char *const[]){"depth", "LON", "lon"};
    assert_ok(fixture, kernel_resolve(fixture->context, &fixture->arena, kernel, &moved, &kernel));
    assert_memory_equal(lowered(fixture, kernel, 3).leaves->columns, ((int64_t[]){1, 0, 2}),
                        3 * sizeof(int64_t));
}

static void data_that_does_not_fit_is_refused(void **state) {
    static const char *const CASES[][2] = {
        {"rbf[lat]", "'lat', but the columns are 'lon', ' Depth ', 'LON'"},
        {"rbf[Lon]", "fits both column 0 and column 2"},
        {"rbf[3]", "reads column 3, but the data's columns are 0 to 2"},
        {"rbf(l=[1, 2])", "l of rbf is written for 2 columns, but rbf reads 3"},
        {"linear[0, 1](cov=[[1]])", "written for 1 column, but linear reads 2"}};
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_unresolved(*state, table(), CASES[i][0], MERCER_INVALID_ARGUMENT, CASES[i][1]);
    assert_unresolved(*state, no_rows(2), "rbf", MERCER_INVALID_ARGUMENT, "no rows");
    assert_unresolved(*state, no_rows(0), "linear", MERCER_INVALID_ARGUMENT, "at least 1 column");
    assert_unresolved(*state, no_rows(2), "linear[a]", MERCER_INVALID_ARGUMENT, "no column names");
    KernelData vast = {.x = mercer_matrix_float64((const double[]){-1.7e308, 1.7e308}, 2, 1)};
    assert_unresolved(*state, vast, "periodic", MERCER_NUMERICAL_ERROR, "too large");
    assert_unresolved(*state, vast, "sigmoid", MERCER_NUMERICAL_ERROR, "too large");
}

static void wide_tables_resolve(void **state) {
    enum {
        COLUMNS = 100000,
        NAME_SIZE = 8
    };
    Fixture *fixture = *state;
    static char storage[COLUMNS][NAME_SIZE];
    static const char *names[COLUMNS];
    static char expression[COLUMNS * NAME_SIZE];
    char *end = stpcpy(expression, "rbf");
    for (int j = 0; j < COLUMNS; j++) {
        snprintf(storage[j], NAME_SIZE, "c%d", j);
        names[j] = storage[j];
        end += sprintf(end, "%cC%d", j ? ',' : '[', COLUMNS - 1 - j);
    }
    stpcpy(end, "](ard)");
    KernelData data = {random_matrix(fixture, MERCER_FLOAT32, 2, COLUMNS), .column_names = names};
    Program program = lowered(fixture, resolved(fixture, expression, data), COLUMNS);
    for (int j = 0; j < COLUMNS; j++)
        assert_int_equal(program.leaves->columns[j], COLUMNS - 1 - j);
    assert_unresolved(fixture, data, "rbf[d]", MERCER_INVALID_ARGUMENT, " more");
}

static void the_public_call_checks_its_data(void **state) {
    Fixture *fixture = *state;
    const mercer_kernel *kernel = parsed(fixture, "rbf[depth]");
    mercer_kernel *result = NULL;
    Matrix x = table().x;
    assert_ok(fixture, mercer_kernel_resolve(fixture->context, kernel, &x, NAMES, &result));
    assert_string_equal(mercer_kernel_text(owned(fixture, result)), "rbf[depth](l=4)");
    x = mercer_matrix_float64((const double[]){1, NAN, 2}, 1, 3);
    assert_fails(fixture, mercer_kernel_resolve(fixture->context, kernel, &x, NAMES, &result),
                 MERCER_INVALID_ARGUMENT, "NaN");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(open_parameters_get_starting_values),
                                       TEST(a_length_per_column_affects_only_omitted_lengths),
                                       TEST(a_row_of_weight_zero_is_not_seen),
                                       TEST(starts_follow_the_units_and_paste_back_exactly),
                                       TEST(names_match_exactly_before_loosely),
                                       TEST(data_that_does_not_fit_is_refused),
                                       TEST(wide_tables_resolve),
                                       TEST(the_public_call_checks_its_data)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
