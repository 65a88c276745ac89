#include "support.h"

static void settings_are_checked(void **state) {
    Fixture *f = *state;
    assert_fails(f, mercer_context_set_threads(f->context, -1), MERCER_INVALID_ARGUMENT, "is -1");
    assert_fails(f, mercer_context_set_threads(f->context, 5000), MERCER_INVALID_ARGUMENT, "5000");
    assert_ok(f, mercer_context_set_device(f->context, "cpu"));
    assert_fails(f, mercer_context_set_device(f->context, "tpu"), MERCER_INVALID_ARGUMENT, "'tpu'");
    assert_fails(f, mercer_context_set_device(f->context, NULL), MERCER_INVALID_ARGUMENT,
                 "device is NULL");
    assert_int_equal(mercer_context_set_threads(NULL, 1), MERCER_INVALID_ARGUMENT);
    assert_string_equal(mercer_context_message(NULL), "context is NULL");
}

static void small_jobs_get_few_threads(void **state) {
    Fixture *f = *state;
    assert_ok(f, mercer_context_set_threads(f->context, 7));
    assert_int_equal(context_threads(f->context, 0), 1);
    assert_int_equal(context_threads(f->context, 1e4), 1);
    assert_int_equal(context_threads(f->context, 1e30), 7);
}

static void a_message_can_quote_itself_and_is_bounded(void **state) {
    Fixture *f = *state;
    context_set_message(f->context, "inner");
    context_set_message(f->context, "outer: %s", f->context->message);
    assert_string_equal(mercer_context_message(f->context), "outer: inner");
    context_set_message(f->context, "%5000s", "");
    assert_int_equal(strlen(mercer_context_message(f->context)), MESSAGE_CAPACITY - 1);
}

typedef struct Listener {
    int calls;
    double fraction;
    bool cancels;
} Listener;

static bool listen_to(void *user, const char *stage, double fraction) {
    Listener *listener = user;
    assert_string_equal(stage, "working");
    listener->calls++;
    listener->fraction = fraction;
    return !listener->cancels;
}

/* As if the last report had been made a second ago, or were still to come. */
static void shift_clock(Fixture *f, double seconds) {
    f->context->progress.reported_at -= seconds;
}

static void progress_rises_through_its_spans(void **state) {
    Fixture *f = *state;
    Listener listener = {0};
    mercer_context_set_progress(f->context, listen_to, &listener);
    assert_ok(f, progress_begin(f->context, "working"));
    assert_ok(f, progress_span(f->context, 0.5, 0.75));
    shift_clock(f, 1);
    assert_ok(f, progress_report(f->context, 0.5));
    assert_close(listener.fraction, 0.625, 0);
    shift_clock(f, 1);
    assert_ok(f, progress_report(f->context, 0.25));
    assert_close(listener.fraction, 0.625, 0);
    assert_ok(f, progress_end(f->context));
    assert_close(listener.fraction, 1, 0);
}

static void reports_are_throttled_and_end_with_the_stage(void **state) {
    Fixture *f = *state;
    Listener listener = {0};
    mercer_context_set_progress(f->context, listen_to, &listener);
    assert_ok(f, progress_begin(f->context, "working"));
    shift_clock(f, -1000);
    assert_ok(f, progress_report(f->context, 0.5));
    assert_ok(f, progress_end(f->context));
    shift_clock(f, 1);
    assert_ok(f, progress_report(f->context, 0.5));
    assert_int_equal(listener.calls, 2);
}

static void a_callback_cancels(void **state) {
    Fixture *f = *state;
    Listener listener = {.cancels = true};
    mercer_context_set_progress(f->context, listen_to, &listener);
    assert_fails(f, progress_begin(f->context, "working"), MERCER_CANCELLED, "while working");
    mercer_context_set_progress(f->context, NULL, NULL);
    assert_ok(f, progress_begin(f->context, "working"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(settings_are_checked),
        TEST(small_jobs_get_few_threads),
        TEST(a_message_can_quote_itself_and_is_bounded),
        TEST(progress_rises_through_its_spans),
        TEST(reports_are_throttled_and_end_with_the_stage),
        TEST(a_callback_cancels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
