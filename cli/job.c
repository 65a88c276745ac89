#include "job.h"

#include "terminal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_ERROR = 2
};

/* Heads each allocation. */
typedef union Allocation {
    union Allocation *older;
    max_align_t alignment;
} Allocation;

static void release(Job *job) {
    mercer_output_destroy(job->output);
    terminal_allow_signals();
    for (int i = 0; i < MAX_OPERANDS; i++)
        mercer_table_destroy(job->tables[i]);
    mercer_kernel_destroy(job->kernel);
    mercer_kernel_destroy(job->resolved_kernel);
    mercer_encoding_destroy(job->encoding);
    mercer_model_destroy(job->model);
    mercer_check_destroy(job->check);
    mercer_libsvm_data_destroy(job->libsvm_data);
    mercer_libsvm_model_destroy(job->libsvm_model);
    mercer_libsvm_ranges_destroy(job->libsvm_ranges);
    mercer_context_destroy(job->context);
    json_decref(job->report);
    while (job->allocations) {
        Allocation *older = job->allocations->older;
        free(job->allocations);
        job->allocations = older;
    }
}

static void print_message(const char *prefix, const char *format, va_list arguments) {
    char *message = NULL;
    if (vasprintf(&message, format, arguments) < 0)
        message = NULL;
    terminal_clear_progress();
    (void)fputs(prefix, stderr);
    if (!message)
        (void)fputs("out of memory\n", stderr);
    /* A syntax error has lines of its own, to point at the place. */
    for (char *rest = message; rest;) {
        print_escaped(stderr, strsep(&rest, "\n"));
        (void)fputc('\n', stderr);
    }
    free(message);
}

void finish(Job *job) {
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(job, "cannot write to standard output: %s", strerror(errno));
    release(job);
    exit(job->exit_status);
}

void fail(Job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_message("mercer: ", format, arguments);
    va_end(arguments);
    release(job);
    exit(EXIT_ERROR);
}

void check(Job *job, mercer_status status) {
    if (status != MERCER_OK)
        fail(job, "%s", mercer_context_message(job->context));
}

void note(Job *job, const char *format, ...) {
    if (job->flags[FLAG_QUIET])
        return;
    va_list arguments;
    va_start(arguments, format);
    print_message("note: ", format, arguments);
    va_end(arguments);
}

void *allocate(Job *job, int64_t count, size_t size) {
    size_t bytes = 0;
    Allocation *allocation = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) && bytes < PTRDIFF_MAX / 2)
        allocation = calloc(1, sizeof *allocation + bytes);
    if (!allocation)
        fail(job, "out of memory: could not allocate %.0f bytes", (double)count * (double)size);
    allocation->older = job->allocations;
    job->allocations = allocation;
    return allocation + 1;
}

char *format_text(Job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = allocate(job, (int64_t)length + 1, 1);
    va_start(arguments, format);
    (void)vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

mercer_matrix allocate_matrix(Job *job, int64_t rows, int64_t columns, const char *purpose) {
    size_t row_bytes = (size_t)columns * sizeof(double);
    check(job,
          mercer_context_check_memory(job->context, (double)rows * (double)row_bytes, purpose));
    return mercer_matrix_float64(allocate(job, rows, row_bytes), rows, columns);
}

const char *required_flag(Job *job, FlagId flag) {
    if (!job->flags[flag])
        fail(job, "%s needs -%c, as in: %s", job->command->name, FLAGS[flag].letter,
             job->command->example);
    return job->flags[flag];
}
