/* Runs independent jobs side by side, each on one thread. */
#ifndef MERCER_BASE_TASKS_H
#define MERCER_BASE_TASKS_H

#include "base/arena.h"

/* The arena is released after each task. */
typedef mercer_status (*Task)(mercer_context *context, Arena *arena, void *shared, int64_t index);

/* Runs tasks 0 to count - 1, of about `flops` operations each, within the current span of progress.
 * If they are too few to share evenly, or `flops` is 0, they run in turn with all the threads.
 * After a failure no more start. A task begins no stage of its own. */
mercer_status run_tasks(mercer_context *context, Task task, void *shared, int64_t count,
                        double flops);

#endif
