/* A context holds the resources that calls may use, and the message of the last failure.
 * It serves one call at a time: give each thread its own. Contexts are cheap. */
#ifndef MERCER_CONTEXT_H
#define MERCER_CONTEXT_H

#include <mercer/api.h>

typedef struct mercer_context mercer_context;

/* Called on the caller's thread at the start and end of each stage of a job, and up to 50 times a
 * second in between. `fraction` rises from 0 to 1 within a stage. Return false to cancel the job,
 * which then fails with MERCER_CANCELLED. */
typedef bool (*mercer_progress_callback)(void *user, const char *stage, double fraction);

/* Returns NULL when out of memory. */
MERCER_API mercer_context *mercer_context_create(void);

/* Kernels and models outlive the context that made them. Every destroy function accepts NULL. */
MERCER_API void mercer_context_destroy(mercer_context *context);

/* Why the last failed call failed. Valid until the next call with this context. */
MERCER_API const char *mercer_context_message(const mercer_context *context);

/* 0, the default, uses OpenMP's default: OMP_NUM_THREADS, or every core the process may run on. */
MERCER_API mercer_status mercer_context_set_threads(mercer_context *context, int threads);

/* Where to compute. The only device is "cpu". */
MERCER_API mercer_status mercer_context_set_device(mercer_context *context, const char *device);

/* The most memory that one step of a job may allocate. 0, the default, stands for what the machine,
 * the container and the process's limits leave available when the step starts. */
MERCER_API void mercer_context_set_memory(mercer_context *context, uint64_t bytes);

/* Fails with MERCER_OUT_OF_MEMORY if `bytes` exceeds the budget. `purpose` begins the message:
 * "the Gram matrix" gives "the Gram matrix needs 80 GB of memory, but ...". */
MERCER_API mercer_status mercer_context_check_memory(mercer_context *context, double bytes,
                                                     const char *purpose);

/* Decides every random choice. The default is 0. A call makes the same choices each time that it is
 * given the same seed, on any number of threads. */
MERCER_API void mercer_context_set_seed(mercer_context *context, uint64_t seed);

/* A NULL callback turns progress off. */
MERCER_API void mercer_context_set_progress(mercer_context *context,
                                            mercer_progress_callback callback, void *user);

#endif
