/* Numbers as text, with a decimal point whatever the process's locale. */
#ifndef MERCER_BASE_NUMBER_H
#define MERCER_BASE_NUMBER_H

enum {
    NUMBER_CAPACITY = 32
};

/* strtod in the C locale. */
double number_parse(const char *text, const char **end);

/* The quick part of that, for a decimal mark of any kind: returns the end of a plain decimal
 * number, or NULL if it is anything else or hard to round. It may look at any byte before `limit`,
 * which is faster than stopping at the number's end. */
const char *number_scan(const char *text, const char *limit, char mark, double *value);

/* Writes a short text that parses back to exactly `value`, and returns its length. */
int number_format(double value, char text[NUMBER_CAPACITY]);

/* printf's %.*g in the C locale, for up to 17 digits. */
int number_round(double value, int digits, char text[NUMBER_CAPACITY]);

#endif
