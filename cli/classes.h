/* Targets and predictions that are classes. */
#ifndef MERCER_CLI_CLASSES_H
#define MERCER_CLI_CLASSES_H

#include "results.h"

/* Settles the task from the training rows, where the flags leave it open. That may change the job's
 * model. To classify, it sets the job's classes, and rewrites the target to suit them. */
void settle_task(Job *job, mercer_table *table, const mercer_table_rows *rows);

/* Rewrites the target as the classes of the job's model, with a note of labels that it lacks. */
void match_classes(Job *job, mercer_table *table, const mercer_table_rows *rows);

/* Names a column for each class, and fills it. */
void add_probabilities(Job *job, Results *results);

/* If the model's classes have names, those replace the first column of numbers. */
void name_predictions(Job *job, Results *results);

#endif
