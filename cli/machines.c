#include "machines.h"

#include <math.h>
#include <string.h>

enum {
    MOST_OPTIONS = 16
};

/* Copies the library's options, but for those that the text names. */
static const mercer_option *options_without(const char *unwanted, mercer_option *table) {
    mercer_option *next = table;
    for (const mercer_option *option = mercer_svm_option_table(); option->name; option++)
        if (!strstr(unwanted, option->name) && next + 1 < table + MOST_OPTIONS)
            *next++ = *option;
    return table;
}

const mercer_option *svc_option_table(void) {
    static mercer_option table[MOST_OPTIONS];
    return options_without("type epsilon", table);
}

const mercer_option *svr_option_table(void) {
    static mercer_option table[MOST_OPTIONS];
    return options_without("type probability balanced", table);
}

const mercer_option *one_class_option_table(void) {
    static mercer_option table[MOST_OPTIONS];
    return options_without("type C epsilon probability balanced", table);
}

void init_one_class(ModelOptions *options) {
    mercer_svm_options_init(&options->svm, sizeof options->svm);
    options->svm.type = MERCER_ONE_CLASS;
}

void init_svm(ModelOptions *options) {
    mercer_svm_options *svm = &options->svm;
    mercer_svm_options_init(svm, sizeof *svm);
    svm->c = svm->nu = svm->epsilon = svm->tolerance = NAN;
}

void init_auto_svc(ModelOptions *options) {
    init_svm(options);
    options->svm.probability = true;
}

static mercer_status fit(Job *job, const mercer_dataset *data, mercer_svm_type type) {
    mercer_svm_options options = job->model_options.svm;
    options.type = type;
    options.class_names = job->classes;
    return mercer_svm_fit(job->context, job->kernel, data, &options, &job->model);
}

/* Whether --nu was given, in place of another option. */
static bool takes_nu(Job *job, double other, const char *flag) {
    bool given = !isnan(job->model_options.svm.nu);
    if (given && !isnan(other))
        fail(job, "give either --nu or %s, not both", flag);
    return given;
}

mercer_status fit_svc(Job *job, const mercer_dataset *data) {
    bool nu = takes_nu(job, job->model_options.svm.c, "-C");
    return fit(job, data, nu ? MERCER_NU_SVC : MERCER_C_SVC);
}

mercer_status fit_svr(Job *job, const mercer_dataset *data) {
    bool nu = takes_nu(job, job->model_options.svm.epsilon, "--epsilon");
    return fit(job, data, nu ? MERCER_NU_SVR : MERCER_EPSILON_SVR);
}

mercer_status fit_one_class(Job *job, const mercer_dataset *data) {
    return fit(job, data, MERCER_ONE_CLASS);
}
