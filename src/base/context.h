/* The inside of a context: failures and progress. */
#ifndef MERCER_BASE_CONTEXT_H
#define MERCER_BASE_CONTEXT_H

#include <mercer/context.h>

enum {
    MESSAGE_CAPACITY = 1024
};

/* A part of a stage. */
typedef struct Span {
    double start, end;
} Span;

typedef struct Progress {
    mercer_progress_callback callback;
    void *user;
    const char *stage;
    Span span; /* what progress_report covers */
    double fraction, reported_at;
} Progress;

struct mercer_context {
    int threads;
    uint64_t memory, seed;
    Progress progress;
    char message[MESSAGE_CAPACITY];
};

/* Returns a failed status to the caller. What needs releasing belongs in an arena. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        mercer_status try_status = (call);                                                         \
        if (try_status != MERCER_OK)                                                               \
            return try_status;                                                                     \
    } while (0)

/* Leaves a message and gives the status: `return FAIL(context, status, "format", ...)`. A macro,
 * so that static analysis sees which status comes back. */
#define FAIL(context, status, ...) (context_set_message(context, __VA_ARGS__), (status))

/* Fails if a pointer argument is NULL, naming it. */
#define REQUIRE(context, pointer)                                                                  \
    do {                                                                                           \
        if (!(context))                                                                            \
            return MERCER_INVALID_ARGUMENT;                                                        \
        if (!(pointer))                                                                            \
            return FAIL(context, MERCER_INVALID_ARGUMENT, "%s is NULL", #pointer);                 \
    } while (0)

/* The arguments may include the current message, so a caller can add to it. */
void context_set_message(mercer_context *context, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The threads worth starting for a job of about `flops` operations. */
int context_threads(const mercer_context *context, double flops);

/* These fail only with MERCER_CANCELLED, and run only on the thread that called the library. */
mercer_status progress_begin(mercer_context *context, const char *stage);
mercer_status progress_end(mercer_context *context);

/* Gives the next step the part of the stage from `start` to `end`. */
mercer_status progress_span(mercer_context *context, double start, double end);

/* For a step with steps of its own: gives the next one a part of the span that it was given. */
static inline Span progress_current_span(const mercer_context *context) {
    return context->progress.span;
}

static inline Span span_part(Span whole, double start, double end) {
    double length = whole.end - whole.start;
    return (Span){whole.start + start * length, whole.start + end * length};
}

static inline mercer_status progress_within(mercer_context *context, Span whole, double start,
                                            double end) {
    Span part = span_part(whole, start, end);
    return progress_span(context, part.start, part.end);
}

/* Reports how much of the current step is done. */
mercer_status progress_report(mercer_context *context, double fraction);

#endif
