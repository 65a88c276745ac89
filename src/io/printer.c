#include "io/printer.h"

#include "base/number.h"

#include <string.h>

mercer_status printer_flush(Printer *printer) {
    if (printer->status == MERCER_OK)
        printer->status =
            mercer_output_write(printer->context, printer->output, printer->bytes, printer->size);
    printer->size = 0;
    return printer->status;
}

void print_text(Printer *printer, const char *text) {
    size_t length = strlen(text);
    if (printer->size + length >= PRINTER_CAPACITY)
        (void)printer_flush(printer);
    memcpy(printer->bytes + printer->size, text, length + 1);
    printer->size += length;
}

void print_number(Printer *printer, double number, int digits, const char *after) {
    char text[NUMBER_CAPACITY];
    if (digits == EXACT)
        number_format(number, text);
    else
        number_round(number, digits, text);
    print_text(printer, text);
    print_text(printer, after);
}

void print_pair(Printer *printer, int64_t index, double value, int digits) {
    print_number(printer, (double)index, EXACT, ":");
    print_number(printer, value, digits, " ");
}
