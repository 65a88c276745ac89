#include "classes.h"
#include "files.h"

#include <stdlib.h>

static double interval_level(Job *job) {
    const char *text = job->flags[FLAG_INTERVAL];
    if (!text)
        return 0;
    char *end = NULL;
    double level = strtod(text, &end);
    if (*end || !(level > 0 && level < 1))
        fail(job, "--interval is '%s', but must lie between 0 and 1, as 0.95 does", text);
    return level;
}

static void add_predictions(Job *job, Results *results, double level) {
    const mercer_matrix *x = &results->rows.inputs;
    mercer_error_bars bars = {.mean = add_quantity(job, results, "prediction")};
    if (job->flags[FLAG_STD]) {
        bars.std_f = add_quantity(job, results, "std_f");
        bars.std_y = add_quantity(job, results, "std_y");
    }
    if (job->flags[FLAG_INTERVAL]) {
        bars.lower = add_quantity(job, results, "lower");
        bars.upper = add_quantity(job, results, "upper");
    }
    check(job, results->named == bars.mean.columns
                   ? mercer_model_predict(job->context, job->model, x, &bars.mean)
                   : mercer_model_predict_error_bars(job->context, job->model, x, level, &bars));
}

/* The columns of a quantity for each input. */
static mercer_matrix add_per_input(Job *job, Results *results, const char *stem) {
    const char *const *names = mercer_model_column_names(job->model);
    mercer_matrix all = {0};
    for (int64_t k = 0; k < mercer_model_column_count(job->model); k++) {
        mercer_matrix part =
            add_quantity(job, results, format_text(job, "%s_%s", stem, header_name(job, names, k)));
        all = k == 0 ? part : all;
        all.columns = (k + 1) * part.columns;
    }
    return all;
}

static void add_gradients(Job *job, Results *results) {
    const mercer_matrix *x = &results->rows.inputs;
    mercer_matrix out = add_per_input(job, results, "gradient");
    check(job, mercer_model_gradient(job->context, job->model, x, &out));
    if (!job->flags[FLAG_STD])
        return;
    out = add_per_input(job, results, "variance_gradient");
    check(job, mercer_gp_variance_gradient(job->context, job->model, x, &out));
}

static int64_t count_components(Job *job) {
    const char *const *names = mercer_gp_component_names(job->model);
    if (!names)
        fail(job, "--components needs a Gaussian process, but the model is of kind '%s'",
             mercer_model_text(job->model, "model"));
    int64_t count = 0;
    while (names[count])
        count++;
    return count;
}

static void add_component(Job *job, Results *results, int64_t k) {
    const char *name = mercer_gp_component_names(job->model)[k];
    mercer_matrix mean = add_quantity(job, results, format_text(job, "component_%s", name)), std;
    if (job->flags[FLAG_STD])
        std = add_quantity(job, results, format_text(job, "std_component_%s", name));
    check(job, mercer_gp_component(job->context, job->model, k, &results->rows.inputs, &mean,
                                   job->flags[FLAG_STD] ? &std : NULL));
}

void run_predict(Job *job) {
    double level = interval_level(job);
    check_output(job);
    load_model(job);
    int64_t gradients = job->flags[FLAG_GRADIENT] ? mercer_model_column_count(job->model) : 0;
    int64_t components = job->flags[FLAG_COMPONENTS] ? count_components(job) : 0;
    int64_t quantities = 1 + (job->flags[FLAG_INTERVAL] ? 2 : 0) + gradients + components;
    if (job->flags[FLAG_STD])
        quantities += 2 + gradients + components;
    if (job->flags[FLAG_PROBA])
        quantities += mercer_model_class_count(job->model);

    Results results = begin_results(job, quantities);
    add_predictions(job, &results, level);
    if (gradients)
        add_gradients(job, &results);
    for (int64_t k = 0; k < components; k++)
        add_component(job, &results, k);
    if (job->flags[FLAG_PROBA])
        add_probabilities(job, &results);
    name_predictions(job, &results);
    write_results(job, &results);
}
