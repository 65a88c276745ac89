#include "files.h"
#include "matrices.h"
#include "report.h"

void init_repair(CommandOptions *options) {
    mercer_repair_options_init(&options->repair, sizeof options->repair);
}

void run_repair(Job *job) {
    bool applies = job->flags[FLAG_APPLY] != NULL;
    if (applies)
        job->operands[job->operand_count++] = job->flags[FLAG_APPLY];
    check_output(job);
    check_saving(job);
    Similarities square = read_square(job, !applies);
    Similarities given = applies ? read_new_rows(job, &square) : square;

    mercer_matrix *rows = &given.rows.inputs;
    mercer_matrix out = allocate_matrix(job, rows->rows, rows->columns, "the repaired matrix");
    check(job, mercer_repair_fit(job->context, &square.rows.inputs, square.names,
                                 &job->options.repair, applies ? NULL : &out, &job->model));
    if (applies)
        check(job, mercer_model_predict(job->context, job->model, rows, &out));
    write_matrix(job, given.header, given.rows.text, given.label_count, &out);
    save_if_asked(job);

    if (output_is_standard(job))
        note(job, "the repair moved the matrix by %.6g in the Frobenius norm, %.3g%% of its size",
             mercer_model_number(job->model, "distance"),
             100 * mercer_model_number(job->model, "relative_distance"));
    else
        print_model_report(job);
}
