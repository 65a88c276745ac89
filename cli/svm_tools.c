/* svm-train and svm-predict. Scripts parse what they print, so that is worded as LIBSVM has it. */
#include "files.h"
#include "svm_flags.h"
#include "terminal.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char SVM_TRAIN_FLAGS[] =
    "  -s TYPE       0 C-SVC (default), 1 nu-SVC, 2 one class, 3 epsilon-SVR, 4 nu-SVR\n"
    "  -t KERNEL     0 linear, 1 polynomial, 2 rbf (default), 3 sigmoid, 4 precomputed\n"
    "  -d DEGREE     of the polynomial (default: 3)\n"
    "  -g GAMMA      of kernels 1 to 3 (default: 1 / the highest index)\n"
    "  -r COEF0      of kernels 1 and 3 (default: 0)\n"
    "  -c COST       C, for types 0, 3 and 4 (default: 1)\n"
    "  -n NU         for types 1, 2 and 4 (default: 0.5)\n"
    "  -p EPSILON    the error that type 3 ignores (default: 0.1)\n"
    "  -m MEGABYTES  has no effect, as the solver needs no cache\n"
    "  -e TOLERANCE  the optimality gap to reach (default: 0.001)\n"
    "  -h 0|1        whether to set aside rows that are held at a bound (default: 1)\n"
    "  -b 0|1        whether to fit probabilities (default: 0)\n"
    "  -wCLASS W     multiply C by W for this class, for type 0\n"
    "  -v FOLDS      cross-validate, and write no model\n"
    "  -q            print nothing but the result of -v\n"
    "\nMODEL defaults to DATA's name with .model added, in the current folder.\n";

const char SVM_PREDICT_FLAGS[] =
    "  -b 0|1        whether to write probabilities, and predict by them (default: 0)\n"
    "  -q            print nothing\n";

typedef struct Settings {
    mercer_libsvm_kernel kernel;
    mercer_svm_options options;
    int folds;
} Settings;

static void take_class_weight(SvmFlag *flag, mercer_matrix *weights) {
    char *end = NULL;
    double label = strtod(flag->spelling + 2, &end);
    if (end == flag->spelling + 2 || *end)
        fail(flag->job, "%s must end with a class's label, as in -w1 or -w-1", flag->spelling);
    int64_t count = 2 * weights->rows;
    double *pairs = allocate(flag->job, count + 2, sizeof *pairs);
    if (count)
        memcpy(pairs, weights->data, (size_t)count * sizeof *pairs);
    pairs[count] = label;
    pairs[count + 1] = take_number(flag);
    if (pairs[count + 1] < 0)
        fail(flag->job, "%s must not be negative", flag->spelling);
    *weights = mercer_matrix_float64(pairs, weights->rows + 1, 2);
}

static mercer_libsvm_kernel_type take_kernel_type(SvmFlag *flag) {
    return (mercer_libsvm_kernel_type)take_whole(flag, 0, MERCER_LIBSVM_PRECOMPUTED);
}

static bool take_training_flag(SvmFlag *flag, char letter, void *settings) {
    Settings *s = settings;
    mercer_svm_options *o = &s->options;
    /* clang-format off */
    switch (letter) {
    case 's': o->type = (mercer_svm_type)take_whole(flag, 0, MERCER_NU_SVR); break;
    case 't': s->kernel.type = take_kernel_type(flag); break;
    case 'd': s->kernel.degree = take_whole(flag, 0, INT_MAX); break;
    case 'g': s->kernel.gamma = take_number(flag); break;
    case 'r': s->kernel.coef0 = take_number(flag); break;
    case 'c': o->c = take_number(flag); break;
    case 'n': o->nu = take_number(flag); break;
    case 'p': o->epsilon = take_number(flag); break;
    case 'm': (void)take_number(flag); break;
    case 'e': o->tolerance = take_number(flag); break;
    case 'h': o->shrinking = take_whole(flag, 0, 1); break;
    case 'b': o->probability = take_whole(flag, 0, 1); break;
    case 'w': take_class_weight(flag, &o->class_weights); break;
    case 'v': s->folds = take_whole(flag, 2, INT_MAX); break;
    default: return false;
    }
    /* clang-format on */
    return true;
}

static bool regresses(mercer_svm_type type) {
    return type == MERCER_EPSILON_SVR || type == MERCER_NU_SVR;
}

static mercer_libsvm_scores score(Job *job, mercer_matrix predictions, mercer_matrix y) {
    mercer_libsvm_scores scores;
    check(job, mercer_libsvm_score(job->context, &predictions, &y, &scores));
    terminal_clear_progress();
    return scores;
}

static double percent(int64_t part, int64_t whole) {
    return 100 * (double)part / (double)whole;
}

static void tell_unmatched_weights(Job *job, mercer_matrix weights, mercer_matrix y) {
    const double *labels = y.data;
    for (int64_t k = 0; k < weights.rows; k++) {
        double label = ((const double *)weights.data)[2 * k];
        int64_t i = 0;
        while (i < y.rows && labels[i] != label)
            i++;
        if (i == y.rows)
            note(job, "-w%g has no effect, as no row has that label", label);
    }
}

static void cross_validate(Job *job, const Settings *s, const mercer_dataset *data) {
    mercer_matrix predictions = allocate_matrix(job, data->y.rows, 1, "the predictions");
    check(job, mercer_libsvm_validate(job->context, data, &s->kernel, &s->options, s->folds,
                                      &predictions));
    mercer_libsvm_scores scores = score(job, predictions, data->y);
    if (regresses(s->options.type))
        printf("Cross Validation Mean squared error = %g\n"
               "Cross Validation Squared correlation coefficient = %g\n",
               scores.mean_squared_error, scores.squared_correlation);
    else
        printf("Cross Validation Accuracy = %g%%\n", percent(scores.correct, data->y.rows));
}

static void print_noise(const char *gap, double scale) {
    printf("Prob. model for test data: target value = predicted value + z,\n"
           "z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma=%s%g\n",
           gap, scale);
}

static void print_training(mercer_libsvm_summary model) {
    terminal_clear_progress();
    if (regresses(model.type) && model.has_probabilities)
        print_noise(" ", model.noise_scale);
    if (model.class_count == 1)
        puts("WARNING: training data in only one class.");
    for (int64_t k = 0; k < model.machine_count; k++) {
        const mercer_libsvm_machine *m = &model.machines[k];
        printf("optimization finished, #iter = %" PRId64 "\nobj = %f, rho = %f\n"
               "nSV = %" PRId64 ", nBSV = %" PRId64 "\n",
               m->steps, m->objective, m->rho, m->support_vectors, m->bounded);
    }
    if (model.class_count)
        printf("Total nSV = %" PRId64 "\n", model.support_vectors);
}

/* Makes the last operand the output. */
static void take_output(Job *job) {
    job->flags[FLAG_OUTPUT] = job->operands[--job->operand_count];
    check_output(job);
}

/* A report would garble a result on standard output. */
static bool reports(const Job *job) {
    return !job->flags[FLAG_QUIET] && !output_is_standard(job);
}

void run_svm_train(Job *job) {
    Settings s = {.kernel = {MERCER_LIBSVM_RBF, .degree = 3}};
    mercer_svm_options_init(&s.options, sizeof s.options);
    parse_svm_flags(job, take_training_flag, &s);
    if (job->operand_count == 1) {
        const char *path = job->operands[0], *slash = strrchr(path, '/');
        job->operands[job->operand_count++] =
            format_text(job, "%s.model", slash ? slash + 1 : path);
    }
    if (!s.folds)
        take_output(job);
    mercer_dataset data = read_svm_data(job);
    if (s.options.type != MERCER_C_SVC && s.options.class_weights.rows)
        note(job, "-w has no effect, except with -s 0");
    else
        tell_unmatched_weights(job, s.options.class_weights, data.y);
    if (s.folds) {
        cross_validate(job, &s, &data);
        return;
    }
    check(job, mercer_libsvm_train(job->context, &data, &s.kernel, &s.options, &job->libsvm_model));
    check(job, mercer_libsvm_model_write(job->context, job->libsvm_model, begin_output(job)));
    end_output(job);
    mercer_libsvm_summary model = mercer_libsvm_model_summary(job->libsvm_model);
    if (reports(job))
        print_training(model);
    for (const char *const *sentence = model.notes; sentence && *sentence; sentence++)
        note(job, "%s", *sentence);
}

static bool take_predicting_flag(SvmFlag *flag, char letter, void *probabilities) {
    if (letter == 'b')
        *(bool *)probabilities = take_whole(flag, 0, 1);
    return letter == 'b';
}

static void print_scores(mercer_svm_type type, mercer_libsvm_scores scores, int64_t rows) {
    if (regresses(type))
        printf("Mean squared error = %g (regression)\n"
               "Squared correlation coefficient = %g (regression)\n",
               scores.mean_squared_error, scores.squared_correlation);
    else
        printf("Accuracy = %g%% (%" PRId64 "/%" PRId64 ") (classification)\n",
               percent(scores.correct, rows), scores.correct, rows);
}

void run_svm_predict(Job *job) {
    bool probabilities = false;
    parse_svm_flags(job, take_predicting_flag, &probabilities);
    take_output(job);
    check(job, mercer_libsvm_model_read(job->context, job->operands[1], &job->libsvm_model));
    mercer_libsvm_summary model = mercer_libsvm_model_summary(job->libsvm_model);
    if (probabilities && (!model.has_probabilities || model.type == MERCER_ONE_CLASS))
        fail(job, "%s has no probabilities: a classifier or a regression gets them from -b 1",
             job->operands[1]);
    mercer_dataset data = read_svm_data(job);
    mercer_matrix predictions = allocate_matrix(
        job, data.x.rows, probabilities ? 1 + model.class_count : 1, "the predictions");
    check(job, mercer_libsvm_predict(job->context, job->libsvm_model, &data.x, &predictions));
    check(job, mercer_libsvm_write_predictions(job->context, job->libsvm_model, &predictions,
                                               begin_output(job)));
    end_output(job);
    if (!reports(job))
        return;
    mercer_libsvm_scores scores = score(job, predictions, data.y);
    if (model.has_probabilities && !probabilities)
        puts("Model supports probability estimates, but disabled in prediction.");
    if (probabilities && regresses(model.type))
        print_noise("", model.noise_scale);
    print_scores(model.type, scores, data.y.rows);
}
