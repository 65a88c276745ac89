#include "terminal.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
    BAR_WIDTH = 24,
    LINE_CAPACITY = 128
};

static const double SECONDS_BEFORE_BAR = 0.5, SECONDS_BETWEEN_DRAWS = 0.1;
static const char ERASE_LINE[] = "\r\033[K";

/* Atomic, because a handler may run on any thread. */
static atomic_int pending_signal;
static atomic_bool deferring, bar_shown;

typedef struct Bar {
    bool wanted;
    const char *stage;
    double started_at, drawn_at;
} Bar;

void terminal_clear_progress(void) {
    if (bar_shown)
        bar_shown = write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1) < 0;
}

/* Dying of the signal itself lets a shell stop the loop or script that ran the command. */
static void act_on_signal(void) {
    if (deferring || !pending_signal)
        return;
    terminal_clear_progress();
    (void)signal(pending_signal, SIG_DFL);
    (void)raise(pending_signal);
}

static void handle_signal(int number) {
    pending_signal = number;
    act_on_signal();
}

void terminal_defer_signals(void) {
    deferring = true;
}

void terminal_allow_signals(void) {
    deferring = false;
    act_on_signal();
}

static void draw(const char *stage, double fraction, double elapsed) {
    char line[LINE_CAPACITY];
    int done = (int)(fraction * BAR_WIDTH);
    int length = snprintf(line, sizeof line, "%.40s [%-*.*s] %3d%%", stage, BAR_WIDTH, done,
                          "########################", (int)(100 * fraction));
    if (fraction > 0) {
        int left = (int)fmin(ceil(elapsed * (1 - fraction) / fraction), 1e8);
        (void)snprintf(line + length, sizeof line - (size_t)length, " %d:%02d left", left / 60,
                       left % 60);
    }
    /* A line that wrapped could not be erased. */
    struct winsize window = {0};
    bool sized = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
    bar_shown = true;
    (void)fprintf(stderr, "%s%.*s", ERASE_LINE, sized ? window.ws_col - 1 : LINE_CAPACITY, line);
    (void)fflush(stderr);
}

static bool show_progress(void *user, const char *stage, double fraction) {
    Bar *bar = user;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    if (stage != bar->stage)
        *bar = (Bar){.wanted = bar->wanted, .stage = stage, .started_at = now};
    if (fraction >= 1) {
        terminal_clear_progress();
        bar->stage = NULL;
    } else if (bar->wanted && now - bar->started_at > SECONDS_BEFORE_BAR &&
               now - bar->drawn_at > SECONDS_BETWEEN_DRAWS) {
        draw(stage, fraction, now - bar->started_at);
        bar->drawn_at = now;
    }
    return !pending_signal;
}

void terminal_start(mercer_context *context, bool quiet) {
    static Bar bar;
    bar.wanted = !quiet && isatty(STDERR_FILENO);
    mercer_context_set_progress(context, show_progress, &bar);

    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction before, action = {.sa_handler = handle_signal, .sa_flags = SA_RESTART};
        if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
    /* Past the limit on file size, a write then fails as on a full disk. */
    (void)signal(SIGXFSZ, SIG_IGN);
}

void print_escaped(FILE *stream, const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        bool upper_control = c[0] == 0xC2 && c[1] >= 0x80 && c[1] < 0xA0;
        c += upper_control;
        if (upper_control || *c < ' ' || *c == 0x7F)
            (void)fprintf(stream, "\\x%02x", *c);
        else
            (void)fputc(*c, stream);
    }
}
