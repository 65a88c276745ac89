#include "base/options.h"

#include "base/number.h"

#include <math.h>
#include <string.h>

static double *number_field(const mercer_option *option, const void *options) {
    return (double *)((char *)options + option->offset);
}

static bool *flag_field(const mercer_option *option, const void *options) {
    return (bool *)((char *)options + option->offset);
}

static int *choice_field(const mercer_option *option, const void *options) {
    return (int *)((char *)options + option->offset);
}

static int choice_count(const mercer_option *option) {
    int count = 0;
    while (option->choices[count])
        count++;
    return count;
}

static bool allows_number(const mercer_option *option, double value) {
    return isfinite(value) && value >= option->minimum;
}

/* Says what the option takes, given the text of a value that it does not. */
static mercer_status refuse(mercer_context *context, const mercer_option *option,
                            const char *value) {
    context_set_message(context, "%s is '%.100s', but must be", option->name, value);
    if (option->type == MERCER_OPTION_FLAG) {
        context_set_message(context, "%s true or false", context->message);
    } else if (option->type == MERCER_OPTION_CHOICE) {
        for (int i = 0; option->choices[i]; i++)
            context_set_message(context, "%s%s %s", context->message,
                                i == 0 ? "" : (option->choices[i + 1] ? "," : " or"),
                                option->choices[i]);
    } else {
        context_set_message(context, "%s a finite number", context->message);
        if (isfinite(option->minimum))
            context_set_message(context, "%s, %g or more", context->message, option->minimum);
    }
    return MERCER_INVALID_ARGUMENT;
}

static mercer_status check_field(mercer_context *context, const mercer_option *option,
                                 const void *options) {
    double value = 0;
    if (option->type == MERCER_OPTION_NUMBER) {
        value = *number_field(option, options);
        if (isnan(value) || allows_number(option, value))
            return MERCER_OK;
    } else if (option->type == MERCER_OPTION_CHOICE) {
        value = *choice_field(option, options);
        if (value >= 0 && value < choice_count(option))
            return MERCER_OK;
    } else {
        return MERCER_OK;
    }
    char text[NUMBER_CAPACITY];
    number_format(value, text);
    return refuse(context, option, text);
}

static bool parse_number(const mercer_option *option, const char *text, void *options) {
    const char *end = NULL;
    bool automatic = strcmp(text, "auto") == 0;
    double value = automatic ? (double)NAN : number_parse(text, &end);
    if (!automatic && (end == text || *end || !allows_number(option, value)))
        return false;
    *number_field(option, options) = value;
    return true;
}

static bool parse_flag(const mercer_option *option, const char *text, void *options) {
    bool value = strcmp(text, "true") == 0;
    if (!value && strcmp(text, "false") != 0)
        return false;
    *flag_field(option, options) = value;
    return true;
}

static bool parse_choice(const mercer_option *option, const char *text, void *options) {
    for (int i = 0; option->choices[i]; i++) {
        if (strcmp(text, option->choices[i]) == 0) {
            *choice_field(option, options) = i;
            return true;
        }
    }
    return false;
}

mercer_status mercer_option_set(mercer_context *context, const mercer_option *option,
                                const char *text, void *options) {
    REQUIRE(context, option);
    REQUIRE(context, text);
    REQUIRE(context, options);
    bool parsed = option->type == MERCER_OPTION_NUMBER ? parse_number(option, text, options)
                  : option->type == MERCER_OPTION_FLAG ? parse_flag(option, text, options)
                                                       : parse_choice(option, text, options);
    return parsed ? MERCER_OK : refuse(context, option, text);
}

void options_initialise(void *options, size_t size, const void *defaults) {
    size_t known = *(const size_t *)defaults;
    memcpy(options, defaults, size < known ? size : known);
    *(size_t *)options = size;
}

mercer_status options_accept(mercer_context *context, const mercer_option *table, const void *given,
                             void *options, size_t size) {
    if (!given)
        return MERCER_OK;
    size_t given_size = *(const size_t *)given;
    if (given_size < sizeof given_size)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "options.size is %zu: call the options' initialiser first", given_size);
    if (given_size > size)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "options.size is %zu, but this release's options take %zu bytes: the struct "
                    "is from a later release, or was not initialised",
                    given_size, size);
    memcpy(options, given, given_size);
    *(size_t *)options = size;
    for (const mercer_option *option = table; option->name; option++)
        TRY(check_field(context, option, options));
    return MERCER_OK;
}

static json_t *field_to_json(const mercer_option *option, const void *options) {
    if (option->type == MERCER_OPTION_FLAG)
        return json_boolean(*flag_field(option, options));
    if (option->type == MERCER_OPTION_CHOICE)
        return json_string(option->choices[*choice_field(option, options)]);
    double value = *number_field(option, options);
    return isnan(value) ? json_null() : json_real(value);
}

mercer_status options_save(mercer_context *context, const mercer_option *table, const void *options,
                           State *state) {
    for (const mercer_option *option = table; option->name; option++)
        TRY(state_set(context, state, option->name, field_to_json(option, options)));
    return MERCER_OK;
}

static bool field_from_json(const mercer_option *option, const json_t *value, void *options) {
    if (option->type == MERCER_OPTION_CHOICE)
        return json_is_string(value) && parse_choice(option, json_string_value(value), options);
    if (option->type == MERCER_OPTION_FLAG) {
        *flag_field(option, options) = json_is_true(value);
        return json_is_boolean(value);
    }
    double number = json_is_number(value) ? json_number_value(value) : (double)NAN;
    *number_field(option, options) = number;
    return json_is_null(value) || allows_number(option, number);
}

mercer_status options_load(mercer_context *context, const mercer_option *table, const State *state,
                           void *options) {
    for (const mercer_option *option = table; option->name; option++)
        if (!field_from_json(option, json_object_get(state->metadata, option->name), options))
            return FAIL(context, MERCER_BAD_FILE, "the model's '%s' is missing or invalid",
                        option->name);
    return MERCER_OK;
}
