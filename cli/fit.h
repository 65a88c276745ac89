/* What the commands that fit a model share. */
#ifndef MERCER_CLI_FIT_H
#define MERCER_CLI_FIT_H

#include "job.h"

/* Sets the job's kernel to that of -k or the model's default, if the model takes one. */
void parse_model_kernel(Job *job);

/* The first operand, in the columns that the flags choose. */
mercer_dataset read_training_data(Job *job);

/* Encodes the data and makes the job's model. The job's kernel becomes the encoding's. */
mercer_status fit_model(Job *job, const mercer_dataset *data);

#endif
