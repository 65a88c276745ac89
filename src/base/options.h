/* What the library does with an options struct and its table. */
#ifndef MERCER_BASE_OPTIONS_H
#define MERCER_BASE_OPTIONS_H

#include "base/state.h"

#include <mercer/options.h>

/* Gives a caller's struct of `size` bytes as many of the defaults as it has room for. */
void options_initialise(void *options, size_t size, const void *defaults);

/* Copies a caller's struct, which may be NULL or from an older release, over the defaults in
 * `options` (`size` bytes), and checks every field. Each struct begins with its own size. */
mercer_status options_accept(mercer_context *context, const mercer_option *table, const void *given,
                             void *options, size_t size);

/* Writes every field to the state's metadata, under the option's name. */
mercer_status options_save(mercer_context *context, const mercer_option *table, const void *options,
                           State *state);

/* The reverse. Fails with MERCER_BAD_FILE if a field is missing or invalid. */
mercer_status options_load(mercer_context *context, const mercer_option *table, const State *state,
                           void *options);

#endif
