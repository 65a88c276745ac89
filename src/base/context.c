#include "base/context.h"

#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_THREADS = 1024
};

/* Waking a thread takes as long as this many operations. */
static const double FLOPS_PER_THREAD = 1e6;
static const double SECONDS_BETWEEN_REPORTS = 0.02;

const char *mercer_version(void) {
    return MERCER_VERSION;
}

/* A forked child would wait for ever on the OpenMP threads that it did not inherit. */
static void stop_thread_pool(void) {
    omp_pause_resource_all(omp_pause_soft);
}

/* LLVM's OpenMP keeps its threads when paused, and scikit-learn turns off its own recovery in the
 * child. There, the child computes on one thread. */
static bool threads_lost;

static void note_lost_threads(void) {
#ifdef KMP_VERSION_MAJOR
    threads_lost = true;
#endif
}

static void guard_against_fork(void) {
    pthread_atfork(stop_thread_pool, NULL, note_lost_threads);
}

mercer_context *mercer_context_create(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_against_fork);
    return calloc(1, sizeof(mercer_context));
}

void mercer_context_destroy(mercer_context *context) {
    free(context);
}

const char *mercer_context_message(const mercer_context *context) {
    return context ? context->message : "context is NULL";
}

void context_set_message(mercer_context *context, const char *format, ...) {
    char message[MESSAGE_CAPACITY];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(context->message, message, sizeof message);
}

mercer_status mercer_context_set_threads(mercer_context *context, int threads) {
    REQUIRE(context, context);
    if (threads < 0 || threads > MAX_THREADS)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "threads is %d, but must be from 1 to %d, or 0 for all cores", threads,
                    MAX_THREADS);
    context->threads = threads;
    return MERCER_OK;
}

int context_threads(const mercer_context *context, double flops) {
    if (threads_lost)
        return 1;
    int allowed = context->threads ? context->threads : omp_get_max_threads();
    return (int)fmax(1, fmin(allowed, flops / FLOPS_PER_THREAD));
}

mercer_status mercer_context_set_device(mercer_context *context, const char *device) {
    REQUIRE(context, device);
    if (strcmp(device, "cpu") != 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "device '%s' is not available: the only device is 'cpu'", device);
    return MERCER_OK;
}

void mercer_context_set_memory(mercer_context *context, uint64_t bytes) {
    if (context)
        context->memory = bytes;
}

void mercer_context_set_seed(mercer_context *context, uint64_t seed) {
    if (context)
        context->seed = seed;
}

void mercer_context_set_progress(mercer_context *context, mercer_progress_callback callback,
                                 void *user) {
    if (context)
        context->progress = (Progress){.callback = callback, .user = user};
}

static mercer_status notify(mercer_context *context, double fraction) {
    Progress *progress = &context->progress;
    if (!progress->callback || !progress->stage)
        return MERCER_OK;
    progress->fraction = fraction;
    progress->reported_at = omp_get_wtime();
    if (progress->callback(progress->user, progress->stage, fraction))
        return MERCER_OK;
    return FAIL(context, MERCER_CANCELLED, "cancelled while %s", progress->stage);
}

mercer_status progress_begin(mercer_context *context, const char *stage) {
    context->progress.stage = stage;
    context->progress.span.start = 0;
    context->progress.span.end = 1;
    return notify(context, 0);
}

mercer_status progress_end(mercer_context *context) {
    mercer_status status = notify(context, 1);
    context->progress.stage = NULL;
    return status;
}

mercer_status progress_span(mercer_context *context, double start, double end) {
    context->progress.span.start = start;
    context->progress.span.end = end;
    return progress_report(context, 0);
}

mercer_status progress_report(mercer_context *context, double fraction) {
    const Progress *progress = &context->progress;
    if (!progress->callback || omp_get_wtime() - progress->reported_at < SECONDS_BETWEEN_REPORTS)
        return MERCER_OK;
    double overall = progress->span.start + fraction * (progress->span.end - progress->span.start);
    return notify(context, fmin(1, fmax(progress->fraction, overall)));
}
