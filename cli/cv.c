#include "fit.h"
#include "report.h"

enum {
    CURVE_POINTS = 6,
    LEAST_CURVE_ROWS = 8,
    MOST_NOTES = 3
};

typedef struct Folding {
    Job *job;
    const double *row_noise; /* of all rows, or NULL */
    double *fold_noise;
    int notes_left;
} Folding;

/* The fits' notes tend to repeat, so only the first few are passed on. */
static void pass_on_notes(Folding *folding, const mercer_model *model) {
    json_t *report = folding->notes_left ? json_loads(mercer_model_report(model), 0, NULL) : NULL;
    const json_t *notes = json_object_get(report, "notes");
    for (size_t i = 0; i < json_array_size(notes) && folding->notes_left > 0; i++) {
        note(folding->job, "from one of the fits: %s", json_string_value(json_array_get(notes, i)));
        folding->notes_left--;
    }
    json_decref(report);
}

static mercer_status fit_fold(void *user, mercer_context *context, const mercer_dataset *data,
                              const int64_t *rows, mercer_model **model) {
    Folding *folding = user;
    Job *job = folding->job;
    (void)context;
    parse_model_kernel(job); /* the last fold rewrote it for its own encoding */
    for (int64_t i = 0; folding->row_noise && i < data->x.rows; i++)
        folding->fold_noise[i] = folding->row_noise[rows[i]];
    mercer_status status = fit_model(job, data);
    mercer_encoding_destroy(job->encoding);
    job->encoding = NULL;
    *model = job->model;
    job->model = NULL;
    if (status == MERCER_OK)
        pass_on_notes(folding, *model);
    return status;
}

static mercer_validation validate(Folding *folding, const mercer_dataset *data) {
    Job *job = folding->job;
    mercer_validation result;
    job->options.validation.precomputed = mercer_kernel_is_precomputed(job->kernel);
    check(job, mercer_cross_validate(job->context, fit_fold, folding, data,
                                     &job->options.validation, NULL, &result));
    return result;
}

static json_t *describe(mercer_validation result) {
    return describe_scores(result.scores,
                           json_pack("{s:I}", "train_rows", (json_int_t)result.train_rows));
}

/* Halves the training rows from point to point, and lists the fewest first. */
static void add_curve(Folding *folding, const mercer_dataset *data, mercer_validation full) {
    Job *job = folding->job;
    json_t *curve = json_array();
    bool failed = json_object_set_new(job->report, "sizes", curve) != 0;
    for (int k = CURVE_POINTS - 1; k > 0 && !failed; k--) {
        job->options.validation.train_rows = (double)(full.train_rows >> k);
        if (job->options.validation.train_rows >= LEAST_CURVE_ROWS)
            failed = json_array_append_new(curve, describe(validate(folding, data))) != 0;
    }
    if (failed || json_array_append_new(curve, describe(full)) != 0)
        fail(job, "out of memory");
}

void init_cv(CommandOptions *options) {
    mercer_validation_options_init(&options->validation, sizeof options->validation);
}

void run_cv(Job *job) {
    mercer_validation_options *options = &job->options.validation;
    if (job->flags[FLAG_SIZES] && options->loo)
        fail(job, "--sizes refits every fold at every size, so give --folds and not --loo");
    if (job->model_kind->task == TASK_DETECT && !job->flags[FLAG_TARGETS])
        fail(job, "cv of --model oneclass needs -y: a column of 1 for inside and -1 for outside");
    parse_model_kernel(job);
    mercer_dataset data = read_training_data(job);
    Folding folding = {job, .notes_left = MOST_NOTES};
    if (job->flags[FLAG_NOISE_COLUMN]) {
        folding.row_noise = job->model_options.gp.row_noise;
        folding.fold_noise = allocate(job, data.x.rows, sizeof(double));
        job->model_options.gp.row_noise = folding.fold_noise;
    }

    mercer_validation result = validate(&folding, &data);
    job->report = describe(result);
    json_t *how =
        json_pack("{s:I, s:I, s:I, s:s, s:b}", "rows", (json_int_t)result.rows, "repeated_rows",
                  (json_int_t)result.repeated_rows, "folds", (json_int_t)result.folds, "method",
                  result.closed_form ? "closed form" : "refits", "optimistic", result.optimistic);
    if (json_object_update_new(job->report, how) != 0)
        fail(job, "out of memory");
    if (job->flags[FLAG_SIZES])
        add_curve(&folding, &data, result);
    print_report(job, job->report);
    if (*result.note)
        note(job, "%s", result.note);
    else if (result.repeated_rows)
        note(job, "Repeated rows were held out together.");
    if (result.optimistic)
        note(job, "The estimate is optimistic: the model was tuned or scaled once, on all rows. "
                  "--folds 5 or --refit repeats that without the rows that are held out.");
}
