#include "expressions.h"

static void assert_refused(Fixture *fixture, const char *expression, const char *words) {
    mercer_kernel *kernel = NULL;
    assert_fails(fixture, mercer_kernel_parse(fixture->context, expression, &kernel),
                 MERCER_INVALID_ARGUMENT, words);
    assert_null(kernel);
}

static void printing_keeps_what_was_written(void **state) {
    static const char *const EXPRESSIONS[] = {
        "rbf",
        "rbf(gamma=0.5)",
        "rbf(sigma=0.30000000000000004)",
        "matern12(ard)",
        "matern52(ard, l=0.1..10)",
        "poly(degree=2, gamma=1, coef0=0)",
        "2.5 * rbf(l=[1, 30, 0.2]) + linear",
        "matern32[lon, lat](l=~500) * rbf[depth]",
        "trend: rbf + season: rbf * periodic(period=365.25) + rq",
        "~2.5 * rbf * 1..10 + 1",
        "rbf(l=[~1, 2, 0..inf, inf])",
        "~2 in 0.1..10 * rbf(l=[~1 in 0..inf, 2])",
        "rq(cov=[[2, 1], [1, 2]], alpha=1e-05)",
        "linear(cov=[[4]])",
        "sigmoid(gamma=0, coef0=-2..-1)",
        "(rbf + rq) * (a: linear * cosine) * (b: (chi2 + 1))",
        "all: (rbf + rq)",
        "\"long term\": rbf[0, \"0\", \"\", größe, \"a \\\"b\\\" \\\\ \\x0a\"]",
        "2 * precomputed + const"};
    for (size_t i = 0; i < COUNT(EXPRESSIONS); i++)
        assert_string_equal(mercer_kernel_text(parsed(*state, EXPRESSIONS[i])), EXPRESSIONS[i]);
}

static void other_spellings_print_in_the_usual_way(void **state) {
    static const char *const CASES[][2] = {
        {" rbf ( l = 2. )\n+\tlinear() ", "rbf(l=2) + linear"},
        {"rbf(l=1...5e1)", "rbf(l=1..5)"},
        {"rbf(l=~[1,2])", "rbf(l=[~1, ~2])"},
        {"((rbf)) + (rq + (cosine * (2 * chi2)))", "rbf + rq + cosine * 2 * chi2"},
        {"poly(coef0=0,degree=3)", "poly(degree=3, coef0=0)"},
        {"const(2)", "const(value=2)"},
        {"rbf['a', 'it\\'s', 'x,]\\t']", "rbf[a, \"it's\", \"x,]\\x09\"]"}};
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_string_equal(mercer_kernel_text(parsed(*state, CASES[i][0])), CASES[i][1]);
}

static void mistakes_are_named(void **state) {
    static const char *const CASES[][2] = {
        {"", "column 1: expected a kernel, a number or '('"},
        {"rbf +", "column 6: expected a kernel"},
        {"rbf - linear", "column 5: expected '+', '*' or the end"},
        {"(rbf", "column 5: expected '+', '*' or ')'"},
        {"gauss", "unknown kernel 'gauss'; the kernels are const, linear, poly, rbf,"},
        {"laplacian", "laplace_l2 for the Euclidean distance, as in textbooks, or laplace_l1"},
        {"callback", "text cannot supply"},
        {"rbf(width=1)", "unknown parameter 'width'; rbf takes l, sigma, gamma, cov, ard"},
        {"rbf(2)", "expected a parameter's name"},
        {"poly(ard)", "poly takes degree, gamma, coef0\n"},
        {"cosine(l=1)", "cosine has no parameters"},
        {"rbf(l)", "expected '='"},
        {"rbf(l=nan)", "column 7: expected a number"},
        {"rbf(l=1e999)", "too large"},
        {"rbf(l=1, l=2)", "l is given twice"},
        {"rbf(l=1, gamma=2)", "l or gamma, but not both"},
        {"rbf(cov=[[1]], ard)", "ard or cov, but not both"},
        {"rbf(l=[1, 0])", "column 11: l of rbf must be above 0, but is 0"},
        {"rbf(gamma=inf)", "finite and at least 0"},
        {"rbf(l=2..1)", "lower bound must be below"},
        {"rbf(l=~3 in 1..2)", "must lie within its bounds"},
        {"rbf(l=~3 in 1)", "expected '..'"},
        {"rbf(l=-1..1)", "bounds on l of rbf must be above 0"},
        {"rbf(l=[])", "expected a number"},
        {"rq(alpha=[1, 2])", "expected a number"},
        {"rbf * -1", "a factor or constant must be finite and at least 0, but is -1"},
        {"poly(degree=2.5)", "a whole number"},
        {"poly(degree=0)", "a whole number"},
        {"poly(degree=~2)", "cannot be tuned"},
        {"poly(gamma=0)", "above 0"},
        {"poly(coef0=-1)", "at least 0"},
        {"rbf[-1]", "index counting from 0"},
        {"rbf[99999999999999999999]", "index counting from 0"},
        {"rbf[sepal length]", "in quotes"},
        {"rbf['a]", "never closed"},
        {"rbf['\\x00']", "expected one of"},
        {"rbf(l=1)[0]", "columns come before parameters"},
        {"const[0]", "no columns"},
        {"a: (b: rbf)", "two labels"},
        {"precomputed + rbf", "cannot be combined"},
        {"rbf(cov=2)", "expected a matrix"},
        {"rbf(cov=[1, 2])", "expected a row"},
        {"rbf(cov=[[1, 0], [1]])", "column 18: this row is not as long"},
        {"rbf(cov=[[1, 0]])", "square, but is 1 x 2"},
        {"rbf(cov=[[1..2]])", "cannot have bounds"}};
    for (size_t i = 0; i < COUNT(CASES); i++)
        assert_refused(*state, CASES[i][0], CASES[i][1]);
}

static void the_caret_counts_characters(void **state) {
    assert_refused(*state, "rbf[größe](l=2 x)",
                   "kernel expression, column 16: expected ',' or ')'\n"
                   "  rbf[größe](l=2 x)\n"
                   "                 ^");
    assert_refused(*state, repeated(*state, 100, "rbf + ", "?", " + rbf"),
                   "column 601: expected a kernel, a number or '('\n"
                   "  ...rbf + rbf + rbf + rbf + rbf + rbf + rbf + rbf + ? + rbf + rbf + rbf + rbf "
                   "+ rbf + rbf + rbf + rb...\n"
                   "                                                     ^");
}

static void limits_hold_for_text(void **state) {
    parsed(*state, repeated(*state, 32, "2 * (1 + ", "rbf", ")"));
    assert_refused(*state, repeated(*state, 33, "(", "rbf", ")"), "at most 32 deep");
    assert_refused(*state, repeated(*state, 1000000, "(", "", ""), "at most 32 deep");
    parsed(*state, repeated(*state, 255, "rbf + ", "rbf", ""));
    assert_refused(*state, repeated(*state, 256, "rbf * ", "rbf", ""), "at most 256 terms");
}

static void limits_hold_for_combinations(void **state) {
    Fixture *fixture = *state;
    const mercer_kernel *rbf = parsed(fixture, "rbf");
    const mercer_kernel *chain = rbf;
    mercer_kernel *next = NULL;
    for (int terms = 2; terms <= 256; terms++) {
        assert_ok(fixture, mercer_kernel_add(fixture->context, rbf, chain, &next));
        chain = owned(fixture, next);
    }
    assert_fails(fixture, mercer_kernel_add(fixture->context, chain, rbf, &next),
                 MERCER_INVALID_ARGUMENT, "at most 256 terms");
    const mercer_kernel *deep = parsed(fixture, repeated(fixture, 32, "1 + 2 * (", "1 + rq", ")"));
    assert_fails(fixture, mercer_kernel_multiply(fixture->context, deep, rbf, &next),
                 MERCER_INVALID_ARGUMENT, "at most 32 deep");
    assert_fails(fixture,
                 mercer_kernel_add(fixture->context, parsed(fixture, "precomputed"), rbf, &next),
                 MERCER_INVALID_ARGUMENT, "cannot be combined");
    assert_fails(fixture, mercer_kernel_add(fixture->context, rbf, NULL, &next),
                 MERCER_INVALID_ARGUMENT, "b is NULL");
}

static void combinations_outlive_their_parts(void **state) {
    Fixture *fixture = *state;
    mercer_kernel *part = NULL;
    mercer_kernel *product = NULL;
    mercer_kernel *sum = NULL;
    assert_ok(fixture, mercer_kernel_parse(fixture->context, "a: rbf[x](l=[2]) + 1", &part));
    assert_ok(fixture,
              mercer_kernel_multiply(fixture->context, part, parsed(fixture, "b: rq"), &product));
    assert_ok(fixture, mercer_kernel_add(fixture->context, product, part, &sum));
    mercer_kernel_destroy(part);
    mercer_kernel_destroy(product);
    assert_ok(fixture,
              mercer_kernel_add(fixture->context, owned(fixture, sum), parsed(fixture, "3"), &sum));
    assert_string_equal(mercer_kernel_text(owned(fixture, sum)),
                        "(a: rbf[x](l=[2]) + 1) * (b: rq) + a: rbf[x](l=[2]) + 1 + 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(printing_keeps_what_was_written),
                                       TEST(other_spellings_print_in_the_usual_way),
                                       TEST(mistakes_are_named),
                                       TEST(the_caret_counts_characters),
                                       TEST(limits_hold_for_text),
                                       TEST(limits_hold_for_combinations),
                                       TEST(combinations_outlive_their_parts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
