/* Numbers as text, with a decimal point whatever the process's locale. */
#ifndef MERCER_BASE_NUMBER_H
#define MERCER_BASE_NUMBER_H

enum {
    NUMBER_CAPACITY = 32
};

/* strtod in the C locale. */
double number_parse(const char *text, const char **end);

/* Writes a short text that parses back to exactly `value`, and returns its length. */
int number_format(double value, char text[NUMBER_CAPACITY]);

#endif
