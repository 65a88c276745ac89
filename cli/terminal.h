/* The progress bar, signals, and text that is safe to show. */
#ifndef MERCER_CLI_TERMINAL_H
#define MERCER_CLI_TERMINAL_H

#include <mercer/context.h>
#include <stdio.h>

/* From here on, SIGINT, SIGTERM and SIGHUP end the process at once, whatever it is doing. */
void terminal_start(mercer_context *context, bool quiet);

/* While a temporary file exists, a signal only cancels the library's job. It takes its effect when
 * signals are allowed again. */
void terminal_defer_signals(void);
void terminal_allow_signals(void);

void terminal_clear_progress(void);

/* Writes control characters as \xNN, so that a file's text cannot steer the terminal. */
void print_escaped(FILE *stream, const char *text);

#endif
