/* One run of a command. The job owns all that the command makes, so any step can end the run. */
#ifndef MERCER_CLI_JOB_H
#define MERCER_CLI_JOB_H

#include "commands.h"

#include <inttypes.h>
#include <jansson.h>

struct Job {
    const Command *command;
    char **arguments; /* after the command's name */
    const char *operands[MAX_OPERANDS];
    int operand_count;
    const char *flags[FLAG_COUNT]; /* NULL if not given; "" for a switch that was */
    mercer_table_options table_options;
    CommandOptions options;
    const Model *model_kind;
    ModelOptions model_options;
    struct Setting *settings; /* of those options, as they were given */
    bool task_is_open;        /* whether the target is yet to settle the model */
    mercer_classes classes;

    mercer_context *context;
    mercer_table *tables[MAX_OPERANDS];
    mercer_kernel *kernel, *resolved_kernel;
    mercer_encoding *encoding;
    mercer_model *model;
    mercer_check *check;
    mercer_libsvm_data *libsvm_data;
    mercer_libsvm_model *libsvm_model;
    mercer_libsvm_ranges *libsvm_ranges;
    mercer_output *output;
    json_t *report;
    union Allocation *allocations;
    int exit_status;
};

/* Releases everything and exits with the job's status, unless standard output could not be written.
 */
_Noreturn void finish(Job *job);

/* Prints the message, releases everything and exits with 2. */
_Noreturn void fail(Job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Fails with the library's message unless the status is MERCER_OK. */
void check(Job *job, mercer_status status);

/* Tells the user something on standard error, unless --quiet was given. */
void note(Job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* `count` zeroed items. */
void *allocate(Job *job, int64_t count, size_t size);

char *format_text(Job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A row-major float64 matrix, if it fits the memory budget. */
mercer_matrix allocate_matrix(Job *job, int64_t rows, int64_t columns, const char *purpose);

/* The value of a flag that the command cannot do without. */
const char *required_flag(Job *job, FlagId flag);

/* The value of a flag that was given, as a whole number. */
uint64_t parse_count(Job *job, FlagId flag, uint64_t most);

static inline const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

#endif
