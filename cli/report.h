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

/* Adds the model's weights, if it has any, to its report. Returns how many a brief one leaves out.
 */
int64_t add_weights(Job *job, json_t *report);

void print_weights(const json_t *list, int64_t left_out);

#endif
