#include "base/tasks.h"

#include <omp.h>
#include <stdatomic.h>
#include <time.h>

/* Below this size a job makes poor use of a second thread, so it is better to run two. */
static const double THREADED_FLOPS = 5e9;

typedef struct Team {
    mercer_context *context; /* only the calling thread may report to it */
    Task task;
    void *shared;
    int64_t count;
    _Atomic int64_t started, finished, running;
    _Atomic mercer_status status;
    char message[MESSAGE_CAPACITY];
} Team;

static void record_failure(Team *team, mercer_status status, const mercer_context *source) {
    mercer_status none = MERCER_OK;
    if (status == MERCER_OK || !atomic_compare_exchange_strong(&team->status, &none, status))
        return;
    for (int i = 0; i < MESSAGE_CAPACITY; i++)
        team->message[i] = source->message[i];
}

static bool report(Team *team) {
    if (team->status == MERCER_OK)
        record_failure(team,
                       progress_report(team->context, (double)team->finished / (double)team->count),
                       team->context);
    return team->status == MERCER_OK;
}

static bool leader_progress(void *team, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return report(team);
}

static bool helper_progress(void *team, const char *stage, double fraction) {
    (void)stage, (void)fraction;
    return ((Team *)team)->status == MERCER_OK;
}

static void work(Team *team, mercer_context *own, bool leader) {
    own->progress = (Progress){
        .callback = leader ? leader_progress : helper_progress, .user = team, .stage = "working"};
    team->running++;
    for (int64_t index; team->status == MERCER_OK && (index = team->started++) < team->count;
         team->finished++) {
        Arena arena = {0};
        record_failure(team, arena_finish(&arena, team->task(own, &arena, team->shared, index)),
                       own);
    }
    team->running--;
    /* The leader stays to hear a cancellation. */
    while (leader && team->context->progress.callback && team->running > 0 && report(team))
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}

mercer_status run_tasks(mercer_context *context, Task task, void *shared, int64_t count,
                        double flops) {
    int threads = context_threads(context, flops * (double)count);
    Span whole = progress_current_span(context);
    if (threads == 1 || count == 1 || (count < 2 * (int64_t)threads && flops > THREADED_FLOPS)) {
        for (int64_t index = 0; index < count; index++) {
            TRY(progress_within(context, whole, (double)index / (double)count,
                                (double)(index + 1) / (double)count));
            Arena arena = {0};
            TRY(arena_finish(&arena, task(context, &arena, shared, index)));
        }
        return progress_span(context, whole.start, whole.end);
    }
    Team team = {.context = context, .task = task, .shared = shared, .count = count};
    mercer_context own = {.threads = 1, .memory = context->memory, .seed = context->seed};
#pragma omp parallel num_threads(threads) firstprivate(own)
    work(&team, &own, omp_get_thread_num() == 0);
    return team.status == MERCER_OK ? MERCER_OK : FAIL(context, team.status, "%s", team.message);
}
