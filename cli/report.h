/* Reports on standard output: readable, or as JSON with --json. */
#ifndef MERCER_CLI_REPORT_H
#define MERCER_CLI_REPORT_H

#include "job.h"

/* Prints a JSON object, which the job takes over. NULL means that making it failed. */
void print_report(Job *job, json_t *report);

/* The scores, and then the entries of `more`, which is used up. NULL if out of memory. */
json_t *describe_scores(mercer_scores scores, json_t *more);

/* Prints the model's report, and its notes on standard error. */
void print_model_report(Job *job);

#endif
