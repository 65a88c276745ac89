/* Words and numbers on their way to an output. The first failure is kept until the end, so that
 * the code that lays out a file need not check each step. */
#ifndef MERCER_IO_PRINTER_H
#define MERCER_IO_PRINTER_H

#include "base/context.h"

#include <mercer/output.h>

enum {
    EXACT = 0, /* as a number of digits: few, but enough to read back the same */
    PRINTER_CAPACITY = 1 << 15
};

/* Start as `Printer printer = {context, output}`. */
typedef struct Printer {
    mercer_context *context;
    mercer_output *output;
    mercer_status status;
    size_t size;
    char bytes[PRINTER_CAPACITY];
} Printer;

/* For a text of less than the capacity. */
void print_text(Printer *printer, const char *text);

/* Rounds to this many significant digits, as printf's %g does. */
void print_number(Printer *printer, double number, int digits, const char *after);

/* "index:value ". */
void print_pair(Printer *printer, int64_t index, double value, int digits);

/* Writes what is waiting, and gives the status of everything so far. */
mercer_status printer_flush(Printer *printer);

#endif
