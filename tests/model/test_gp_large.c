/* A Gaussian process whose factor is too large to save, and so waits until it is needed. */
#include "model/kriging.h"

#include <pthread.h>

enum {
    ROWS = 8010,
    THREADS = 3
};

typedef struct Asker {
    const mercer_model *model;
    Matrix x, variance;
    int factorisations;
    bool impatient;
    mercer_status status;
} Asker;

static bool watch(void *user, const char *stage, double fraction) {
    Asker *asker = user;
    bool factorising = strcmp(stage, "factorising") == 0;
    asker->factorisations += factorising && fraction == 1;
    return !(factorising && asker->impatient);
}

static void *ask(void *user) {
    Asker *asker = user;
    mercer_context *context = mercer_context_create();
    mercer_context_set_progress(context, watch, asker);
    asker->status = mercer_gp_variance(context, asker->model, &(mercer_gp_query){.x = asker->x},
                                       &asker->variance);
    mercer_context_destroy(context);
    return NULL;
}

static void the_factor_is_made_once_when_asked_for(void **state) {
    Fixture *f = *state;
    Matrix x = blank(f, ROWS, 2), at = blank(f, 3, 2);
    mercer_dataset data = {.x = x, .y = blank(f, ROWS, 1), .weights = uniform(f, ROWS, 1, 2)};
    mercer_model *fitted = fit_gp(f, "rbf(l=1)", data, fixed(0.5, MERCER_MEAN_LINEAR));
    size_t size;
    mercer_model *model = reloaded(f, fitted, &size);
    assert_string_equal(mercer_model_text(model, "solver"), "float32 Cholesky, refined");
    assert_true(size < 1000000 && isnan(mercer_model_number(model, "log_evidence")));

    Asker askers[THREADS] = {{model, at, blank(f, 3, 1), .impatient = true}};
    ask(askers);
    assert_int_equal(askers[0].status, MERCER_CANCELLED);
    pthread_t threads[THREADS];
    for (int k = 0; k < THREADS; k++) {
        askers[k] = (Asker){model, at, blank(f, 3, 1), .impatient = false};
        assert_int_equal(pthread_create(&threads[k], NULL, ask, &askers[k]), 0);
    }
    int factorisations = 0;
    for (int k = 0; k < THREADS; k++) {
        pthread_join(threads[k], NULL);
        assert_int_equal(askers[k].status, MERCER_OK);
        assert_near(askers[k].variance, askers[0].variance, 1e-15);
        factorisations += askers[k].factorisations;
    }
    assert_int_equal(factorisations, 1);

    /* A row that tells nothing leaves the means alone, but has them found from the exact factor. */
    mercer_dataset nothing = {.x = blank(f, 1, 2), .y = blank(f, 1, 1)};
    mercer_model *exact = NULL;
    assert_ok(f, mercer_gp_add_rows(f->context, model, &nothing, &(double){1e30}, &exact));
    assert_string_equal(mercer_model_text(keep(f, exact), "solver"), "float64 Cholesky");
    assert_near(predict(f, model, at), predict(f, exact, at), 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(the_factor_is_made_once_when_asked_for)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
