/* LIBSVM's flags: a dash, a letter, and then the values as arguments of their own. */
#ifndef MERCER_CLI_SVM_FLAGS_H
#define MERCER_CLI_SVM_FLAGS_H

#include "job.h"

typedef struct SvmFlag {
    Job *job;
    const char *spelling;
    char **next; /* argument */
} SvmFlag;

/* Takes the values of a flag with this letter, or returns false if there is no such flag. */
typedef bool (*SvmFlagTaker)(SvmFlag *flag, char letter, void *settings);

/* Offers those flags to `take`, and leaves -q, long flags and operands to parse_arguments. */
void parse_svm_flags(Job *job, SvmFlagTaker take, void *settings);

const char *take_text(SvmFlag *flag);
double take_number(SvmFlag *flag);
int take_whole(SvmFlag *flag, int least, int most);

/* Reads the first operand as the job's LIBSVM data, which must have rows. */
mercer_dataset read_svm_data(Job *job);

#endif
