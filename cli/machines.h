/* The support vector machines among the models. */
#ifndef MERCER_CLI_MACHINES_H
#define MERCER_CLI_MACHINES_H

#include "job.h"

const mercer_option *svc_option_table(void);
const mercer_option *svr_option_table(void);
const mercer_option *one_class_option_table(void);

void init_svm(ModelOptions *options);
void init_auto_svc(ModelOptions *options);
void init_one_class(ModelOptions *options);

mercer_status fit_svc(Job *job, const mercer_dataset *data);
mercer_status fit_svr(Job *job, const mercer_dataset *data);
mercer_status fit_one_class(Job *job, const mercer_dataset *data);

#endif
