/* Fits a support vector machine, or one for each pair of classes, and writes the model's state. */
#include "model/svm/svm.h"

#include "base/options.h"
#include "base/sparse.h"
#include "base/tasks.h"
#include "gram/symmetry.h"
#include "gram/verdict.h"
#include "kernel/columns.h"
#include "kernel/coordinates.h"
#include "model/auto/auto.h"
#include "model/expansion.h"
#include "model/folds.h"
#include "model/svm/probability.h"
#include "model/svm/search.h"

typedef mercer_svm_options Options;

static const Options DEFAULTS = {.size = sizeof(Options),
                                 .c = 1,
                                 .nu = 0.5,
                                 .epsilon = 0.1,
                                 .tolerance = 1e-3,
                                 .shrinking = true};

static const char *const TYPE_NAMES[] = {"c-svc",       "nu-svc", "one-class",
                                         "epsilon-svr", "nu-svr", NULL};

static const mercer_option OPTION_TABLE[] = {
    {"type", "which of the five problems", MERCER_OPTION_CHOICE, offsetof(Options, type), 0,
     TYPE_NAMES},
    {"C", "the cost of an error; auto searches for it", MERCER_OPTION_NUMBER, offsetof(Options, c),
     0, NULL},
    {"nu", "the most errors and the fewest support vectors, as a share of the rows",
     MERCER_OPTION_NUMBER, offsetof(Options, nu), 0, NULL},
    {"epsilon", "the error that regression ignores", MERCER_OPTION_NUMBER,
     offsetof(Options, epsilon), 0, NULL},
    {"tolerance", "the optimality gap to reach", MERCER_OPTION_NUMBER, offsetof(Options, tolerance),
     0, NULL},
    {"max-steps", "the most steps for each machine; 0 for no limit", MERCER_OPTION_NUMBER,
     offsetof(Options, max_steps), 0, NULL},
    {"shrinking", "set aside rows that are held at a bound", MERCER_OPTION_FLAG,
     offsetof(Options, shrinking), 0, NULL},
    {"probability", "fit the probabilities of classes", MERCER_OPTION_FLAG,
     offsetof(Options, probability), 0, NULL},
    {"balanced", "give every class the same total weight", MERCER_OPTION_FLAG,
     offsetof(Options, balanced), 0, NULL},
    {"scale", "how columns are scaled", MERCER_OPTION_CHOICE, offsetof(Options, scale), 0,
     SCALING_NAMES},
    {0}};

void mercer_svm_options_init(Options *options, size_t size) {
    options_initialise(options, size, &DEFAULTS);
}

const mercer_option *mercer_svm_option_table(void) {
    return OPTION_TABLE;
}

static mercer_status check_options(mercer_context *context, const Options *o) {
    bool uses_nu = o->type != MERCER_C_SVC && o->type != MERCER_EPSILON_SVR;
    if (o->c <= 0 && svm_has_cost(o->type))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "C is %g, but must be above 0", o->c);
    if (uses_nu && !(o->nu > 0 && o->nu <= 1))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "nu is %g, but must be above 0 and at most 1",
                    o->nu);
    if (o->tolerance <= 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "tolerance is %g, but must be above 0",
                    o->tolerance);
    if (isnan(o->max_steps))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "max-steps must be a number");
    if (o->probability && !svm_classifies(o->type))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "only a classifier has probabilities");
    return MERCER_OK;
}

/* Each pair's task writes only its own entries. */
typedef struct Training {
    SvmChoice choice;
    Selection origins; /* of the rows, in the caller's data */
    Classes classes;
    SharedKernel kernel;
    Matrix coefficients; /* for every row of the classes */
    Matrix intercepts, sigmoids;
    Machine *machines; /* without their coefficients */
} Training;

/* A search has held rows out already, at this very setting. */
static mercer_status calibrate_pair(mercer_context *context, Arena *arena, const Training *t,
                                    MachineRows rows, int64_t pair, Sigmoid *sigmoid) {
    bool found = false;
    if (t->choice.decisions.data) {
        int64_t both[2];
        double *decisions;
        pair_classes(&t->classes, pair, both);
        ALLOCATE(context, arena, decisions, rows.count);
        for (int64_t i = 0; i < rows.count; i++)
            decisions[i] = *pair_entry(&t->classes, both, t->choice.decisions, i);
        TRY(sigmoid_from_held_out(context, arena, rows, decisions, sigmoid, &found));
    }
    return found ? MERCER_OK
                 : sigmoid_calibrate(context, &t->kernel, &t->choice.options, rows,
                                     &t->machines[pair], pair, sigmoid);
}

static mercer_status fit_pair(mercer_context *context, Arena *arena, void *shared, int64_t pair) {
    const Training *training = shared;
    const Classes *classes = &training->classes;
    const Options *options = &training->choice.options;
    Machine *machine = &training->machines[pair];
    MachineRows rows;
    TRY(pair_rows(context, arena, classes, pair, &rows));
    Span whole = progress_current_span(context);
    TRY(progress_within(context, whole, 0, options->probability ? 0.3 : 1));
    TRY(machine_fit(context, arena, &training->kernel, options, rows, NULL, machine));
    matrix_set(training->intercepts, 0, pair, machine->intercept);

    int64_t both[2];
    pair_classes(classes, pair, both);
    for (int64_t i = 0; i < rows.count; i++)
        *pair_entry(classes, both, training->coefficients, i) = machine->coefficients[i];
    if (!options->probability)
        return MERCER_OK;
    Sigmoid sigmoid;
    TRY(progress_within(context, whole, 0.3, 1));
    TRY(calibrate_pair(context, arena, training, rows, pair, &sigmoid));
    matrix_set(training->sigmoids, 0, pair, sigmoid.slope);
    matrix_set(training->sigmoids, 1, pair, sigmoid.offset);
    return MERCER_OK;
}

static mercer_status fit_pairs(mercer_context *context, Arena *arena, State *state, Training *t) {
    int64_t k = t->classes.count;
    int64_t rows = t->classes.starts[k];
    int64_t pairs = pair_count(k);
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, rows, max_int64(k - 1, 1),
                        &t->coefficients));
    TRY(state_add_array(context, state, "intercepts", 1, pairs, &t->intercepts));
    if (t->choice.options.probability)
        TRY(state_add_array(context, state, "sigmoids", 2, pairs, &t->sigmoids));
    ALLOCATE(context, arena, t->machines, pairs);
    TRY(progress_begin(context, "optimising"));
    TRY(run_tasks(context, fit_pair, t, pairs,
                  machine_flops(&t->kernel, min_int64(rows, 2 * rows / k))));
    return progress_end(context);
}

static mercer_status add_copy(mercer_context *context, State *state, const char *name,
                              Matrix source) {
    Matrix copy;
    TRY(state_add_array(context, state, name, source.rows, source.columns, &copy));
    matrix_copy(source, copy);
    return MERCER_OK;
}

/* Keeps the rows that have a coefficient in any machine. x has no data for a precomputed kernel. */
static mercer_status save_support(mercer_context *context, Arena *arena, State *state,
                                  const Training *t, Matrix x) {
    const Classes *classes = &t->classes;
    int64_t *places, *rows;
    double *counts;
    ALLOCATE(context, arena, places, classes->starts[classes->count]);
    ALLOCATE(context, arena, rows, classes->starts[classes->count]);
    ALLOCATE(context, arena, counts, classes->count);
    int64_t count = 0;
    for (int64_t c = 0; c < classes->count; c++) {
        for (int64_t k = classes->starts[c]; k < classes->starts[c + 1]; k++) {
            bool used = false;
            for (int64_t j = 0; j < t->coefficients.columns; j++)
                used |= matrix_get(t->coefficients, k, j) != 0;
            places[count] = k;
            rows[count] = classes->rows[k];
            count += used;
            counts[c] += used;
        }
    }
    Matrix part;
    TRY(state_set(context, state, "support_vectors", json_integer(count)));
    TRY(state_add_array(context, state, "support", count, 1, &part));
    for (int64_t i = 0; i < count; i++)
        matrix_set(part, i, 0, (double)selected(t->origins, rows[i]));
    TRY(matrix_gather(context, arena, t->coefficients, (Selection){places, count},
                      select_all(t->coefficients.columns), &part));
    TRY(add_copy(context, state, "coefficients", part));
    if (x.data) {
        TRY(matrix_gather(context, arena, x, (Selection){rows, count}, select_all(x.columns),
                          &part));
        TRY(state_add_rows(context, arena, state, "points", part, &part));
    }
    if (classes->count == 1)
        return MERCER_OK;
    TRY(add_copy(context, state, "classes",
                 mercer_matrix_float64(classes->labels, 1, classes->count)));
    return add_copy(context, state, "support_counts",
                    mercer_matrix_float64(counts, 1, classes->count));
}

static int64_t place_of_label(mercer_classes given, double label) {
    if (!given.values)
        return is_whole_below(label, given.count) ? (int64_t)label : given.count;
    int64_t place = 0;
    while (place < given.count && given.values[place] != label)
        place++;
    return place;
}

static mercer_status save_class_names(mercer_context *context, Arena *arena, State *state,
                                      const Classes *classes, mercer_classes given) {
    const char **names;
    ALLOCATE(context, arena, names, classes->count);
    for (int64_t c = 0; c < classes->count; c++) {
        int64_t place = place_of_label(given, classes->labels[c]);
        if (place >= given.count)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "y holds %g, which is none of the %" PRId64 " class names",
                        classes->labels[c], given.count);
        names[c] = given.names[place];
    }
    json_t *list = json_texts(names, classes->count);
    if (!list)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "a class name is NULL or is not UTF-8");
    return state_set(context, state, given.values ? "class_spellings" : "class_names", list);
}

static mercer_status write_report(mercer_context *context, mercer_model *model, const Training *t) {
    State *state = &model->state;
    Matrix table;
    TRY(state_add_array(context, state, "machines", t->intercepts.columns, 5, &table));
    QpReport all = {0};
    bool converged = true, degenerate = false;
    for (int64_t pair = 0; pair < table.rows; pair++) {
        const Machine *m = &t->machines[pair];
        double row[] = {m->report.gap, m->report.objective, (double)m->report.steps,
                        (double)m->support_count, (double)m->bounded_count};
        matrix_copy(mercer_matrix_float64(row, 1, 5), matrix_rows(table, pair, 1));
        all.gap = fmax(all.gap, m->report.gap);
        all.objective += m->report.objective;
        all.steps += m->report.steps;
        converged &= m->converged;
        degenerate |= m->degenerate;
    }
    if (!isfinite(all.objective + all.gap))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the solution overflows: scale the columns");
    TRY(state_set(context, state, "steps", json_integer(all.steps)));
    TRY(state_set(context, state, "gap", json_real(all.gap)));
    TRY(state_set(context, state, "objective", json_real(all.objective)));
    if (degenerate)
        TRY(model_add_note(context, model,
                           "The classes overlap too much for this nu to leave a margin, so the "
                           "decisions mean little: raise nu."));
    if (!converged)
        TRY(model_add_note(
            context, model,
            "The solver stopped before it converged, at a limit on steps or of float64: the gap is "
            "above the tolerance. Centre and scale the columns, or lower C."));
    return MERCER_OK;
}

/* The choice of C is to depend on neither the order of the rows nor how repeats are given. */
static mercer_status arrange_rows(mercer_context *context, Arena *arena, Selection *origins,
                                  mercer_dataset *data) {
    mercer_dataset given = *data;
    TRY(auto_arrange_rows(context, arena, &given, origins, data));
    data->groups = given.groups;
    TRY(labels_gather(context, arena, *origins, &data->groups));
    return matrix_gather(context, arena, given.x, *origins, select_all(given.x.columns), &data->x);
}

/* Whether a dense copy would be at most ten times the size. */
static bool is_fairly_full(Matrix x) {
    return !matrix_is_sparse(x) ||
           10 * (double)matrix_stored_count(x) >= (double)x.rows * (double)x.columns;
}

/* A linear kernel's origin changes only the intercept, but far from it the products lose the digits
 * that tell rows apart: beside the unit margin, or beside the widest column. */
static mercer_status centre_if_far(mercer_context *context, Arena *arena, State *state,
                                   KernelData *seen) {
    double *means, *deviations;
    ALLOCATE(context, arena, means, seen->x.columns);
    ALLOCATE(context, arena, deviations, seen->x.columns);
    matrix_column_moments(seen->x, seen->weights, means, deviations);
    double widest = matrix_largest(mercer_matrix_float64(deviations, 1, seen->x.columns));
    bool far = false;
    for (int64_t j = 0; j < seen->x.columns; j++)
        far |= fabs(means[j]) > fmax(100 * deviations[j], fmin(1e5, 1e4 * widest));
    if (!far)
        return MERCER_OK;
    TRY(state_set(context, state, "centred", json_true()));
    return expansion_centre(context, arena, state, means, seen);
}

static const char *task_name(mercer_svm_type type) {
    return svm_classifies(type)       ? "classify"
           : type == MERCER_ONE_CLASS ? "detect outliers"
                                      : "regress";
}

static mercer_status fit(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                         mercer_dataset *data, const Options *options, mercer_model *model) {
    State *state = &model->state;
    bool precomputed = kernel_is_precomputed(kernel);
    Training training = {.choice = {kernel, *options}};
    if (precomputed)
        TRY(check_symmetric(context, data->x));
    else if (isnan(options->c))
        TRY(arrange_rows(context, arena, &training.origins, data));
    TRY(state_set(context, state, "task", json_string(task_name(options->type))));
    TRY(classes_find(context, arena, data, options, &training.classes));
    if (options->class_names.names && svm_classifies(options->type))
        TRY(save_class_names(context, arena, state, &training.classes, options->class_names));
    KernelData seen;
    const Program *program;
    TRY(expansion_scale(context, arena, state, kernel, data, options->scale, &seen));
    if (options->type != MERCER_ONE_CLASS && options->scale != MERCER_SCALE_STANDARD &&
        is_fairly_full(seen.x) && kernel_origin_is_an_intercept(kernel))
        TRY(centre_if_far(context, arena, state, &seen));
    TRY(svm_choose(context, arena, &seen, data->groups, &training.classes, state,
                   &training.choice));
    TRY(expansion_set_kernel(context, arena, model, training.choice.kernel, &seen, &program));
    TRY(progress_begin(context, "computing the kernel"));
    TRY(shared_kernel_prepare(context, arena, program, seen.x, &training.kernel));
    TRY(progress_end(context));
    TRY(fit_pairs(context, arena, state, &training));
    TRY(save_support(context, arena, state, &training, precomputed ? (Matrix){0} : data->x));
    TRY(write_report(context, model, &training));

    bool indefinite = false;
    if (!program->known_mercer)
        TRY(gram_sample_indefinite(context, program, seen.x, &indefinite));
    if (indefinite)
        TRY(model_add_note(context, model,
                           "K is indefinite, so this is not a Mercer kernel: the solution is a "
                           "local optimum, and there may be others."));
    return MERCER_OK;
}

mercer_status mercer_svm_fit(mercer_context *context, const mercer_kernel *kernel,
                             const mercer_dataset *data, const Options *options,
                             mercer_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    REQUIRE(context, kernel);
    REQUIRE(context, data);
    Options settings = DEFAULTS;
    TRY(options_accept(context, OPTION_TABLE, options, &settings, sizeof settings));
    TRY(check_options(context, &settings));
    mercer_dataset given = *data;
    if (settings.type == MERCER_ONE_CLASS) {
        static const double zero = 0;
        given.y = (Matrix){(void *)&zero, data->x.rows, 1, 0, 0, MERCER_FLOAT64};
        given.target_names = NULL;
    }
    TRY(dataset_check(context, &given));
    if (given.y.columns != 1)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "y has %" PRId64 " columns, but an SVM takes one", given.y.columns);

    mercer_model *fitted = NULL;
    Arena arena = {0};
    mercer_status status = model_begin(context, &SVM_KIND, &given, &fitted);
    if (status == MERCER_OK)
        status = arena_finish(&arena, fit(context, &arena, kernel, &given, &settings, fitted));
    return model_finish(context, status, fitted, model);
}

static mercer_status open_svm(mercer_context *context, mercer_model *model) {
    Options options = DEFAULTS;
    TRY(options_load(context, OPTION_TABLE, &model->state, &options));
    return svm_open(context, model, &options);
}

const ModelKind SVM_KIND = {.name = "svm", .open = open_svm, .predict = svm_predict};
