/* Each options struct is described by one table, which drives its validation, the command line's
 * flags and help, and the settings saved in a model. */
#ifndef MERCER_OPTIONS_H
#define MERCER_OPTIONS_H

#include <mercer/context.h>

typedef enum mercer_option_type {
    MERCER_OPTION_NUMBER, /* a double; NaN leaves the choice to Mercer */
    MERCER_OPTION_FLAG,   /* a bool */
    MERCER_OPTION_CHOICE  /* an enum, whose values index `choices` */
} mercer_option_type;

/* One field of an options struct. A table ends with a NULL name. */
typedef struct mercer_option {
    const char *name;
    const char *help;
    mercer_option_type type;
    size_t offset;
    double minimum;             /* of a number, which must also be finite */
    const char *const *choices; /* ends with NULL */
} mercer_option;

/* Sets the field of `options` that `option` describes from text: a number or "auto" (for NaN),
 * "true" or "false", or one of the choices. */
MERCER_API mercer_status mercer_option_set(mercer_context *context, const mercer_option *option,
                                           const char *text, void *options);

#endif
