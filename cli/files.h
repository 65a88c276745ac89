/* A command's operands and its output. */
#ifndef MERCER_CLI_FILES_H
#define MERCER_CLI_FILES_H

#include "job.h"

/* Loads the first operand as the job's model. */
void load_model(Job *job);

mercer_table *open_table(Job *job, int operand);

/* Counts skipped rows in a note, and fails if no row is left, unless none is needed. Mixed
 * inputs are matched to the job's model, if it has one. */
mercer_table_rows read_table(Job *job, mercer_table *table, mercer_table_request request,
                             bool rows_needed);

/* The path given with -o, or "-". */
const char *output_path(const Job *job);

bool output_is_standard(const Job *job);
bool output_is_npy(const Job *job);

/* Fails now, rather than after a long job, if the output cannot be written or is an input. */
void check_output(Job *job);

/* The output appears whole at end_output, or not at all. */
mercer_output *begin_output(Job *job);
void end_output(Job *job);

/* The whole output: the numbers as .npy if its name ends so, and otherwise CSV, with the arguments
 * of mercer_table_write_csv. */
void write_matrix(Job *job, const char *const *names, const char *const *text, int64_t text_columns,
                  const mercer_matrix *numbers);

void save_model(Job *job);

/* check_output and save_model for the path given with --save, if there is one. */
void check_saving(Job *job);
void save_if_asked(Job *job);

#endif
