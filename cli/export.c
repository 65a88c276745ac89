#include "files.h"

void run_export(Job *job) {
    if (!job->flags[FLAG_LIBSVM])
        fail(job, "export needs a format, as in: %s", job->command->example);
    job->flags[FLAG_OUTPUT] = job->flags[FLAG_LIBSVM];
    check_output(job);
    load_model(job);
    check(job, mercer_libsvm_export(job->context, job->model, begin_output(job)));
    end_output(job);
}
