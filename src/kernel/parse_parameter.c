/* A parameter's value: one number, a list or a matrix. */
#include "base/number.h"
#include "kernel/covariance.h"
#include "kernel/parse.h"

#include <math.h>

static mercer_status check_bounds(Scanner *scanner, const char *start, const Term *term,
                                  const ParameterType *type, Value value) {
    const Range *range = type->range;
    if (parameter_type_is_matrix(type))
        return FAIL_AT(scanner, start, "the entries of %s cannot have bounds", type->name);
    if (!value_has_bounds(value))
        return FAIL_AT(scanner, start, "the lower bound must be below the upper bound");
    if (value.freedom == VALUE_START && (value.number < value.low || value.number > value.high))
        return FAIL_AT(scanner, start, "the starting value must lie within its bounds");
    /* 0 and inf leave a side of a positive parameter open. */
    if ((value.low == 0 || range_contains(range, value.low)) &&
        (isinf(value.high) || range_contains(range, value.high)))
        return MERCER_OK;
    return FAIL_AT(scanner, start, "the bounds on %s of %s must be %s", type->name,
                   term->type->name, range->words);
}

static mercer_status check_value(Scanner *scanner, const char *start, const Term *term,
                                 const ParameterType *type, Value value) {
    const Range *range = type->range;
    const char *kernel = term->type->name;
    if (value.freedom != VALUE_FIXED && range->whole)
        return FAIL_AT(scanner, start, "%s of %s cannot be tuned: it must be %s", type->name,
                       kernel, range->words);
    if (value.freedom == VALUE_BOUNDED || range_contains(range, value.number))
        return MERCER_OK;
    char number[NUMBER_CAPACITY];
    number_format(value.number, number);
    if (term->type == CONSTANT_TYPE)
        return FAIL_AT(scanner, start, "a factor or constant must be %s, but is %s", range->words,
                       number);
    return FAIL_AT(scanner, start, "%s of %s must be %s, but is %s", type->name, kernel,
                   range->words, number);
}

/* Appends one value. `starting` tells that a '~' came before it or its list. */
static mercer_status parse_value(Scanner *scanner, const Term *term, Parameter *parameter,
                                 bool starting) {
    const char *start = scanner->next;
    Value value = {.freedom = starting || scanner_accept(scanner, "~") ? VALUE_START : VALUE_FIXED};
    TRY(scanner_number(scanner, &value.number));
    bool bounded = scanner_accept(scanner, value.freedom == VALUE_FIXED ? ".." : "in");
    if (bounded && value.freedom == VALUE_FIXED) {
        value = (Value){VALUE_BOUNDED, .low = value.number};
    } else if (bounded) {
        TRY(scanner_number(scanner, &value.low));
        if (!scanner_accept(scanner, ".."))
            return EXPECTED(scanner, "'..', as in ~2 in 0.1..10");
    }
    if (bounded)
        TRY(scanner_number(scanner, &value.high));
    parameter->values[parameter->count++] = value;
    TRY(check_value(scanner, start, term, parameter->type, value));
    return bounded ? check_bounds(scanner, start, term, parameter->type, value) : MERCER_OK;
}

/* Appends the values of a list whose '[' was just passed. */
static mercer_status parse_list(Scanner *scanner, const Term *term, Parameter *parameter,
                                bool starting) {
    do
        TRY(parse_value(scanner, term, parameter, starting));
    while (scanner_accept(scanner, ","));
    return scanner_accept(scanner, "]") ? MERCER_OK : EXPECTED(scanner, "',' or ']'");
}

static mercer_status parse_matrix(Scanner *scanner, Term *term, Parameter *parameter,
                                  bool starting) {
    const char *start = scanner->next;
    int64_t rows = 0;
    do {
        const char *row = scanner->next;
        if (!scanner_accept(scanner, "["))
            return EXPECTED(scanner, "a row of a matrix, as in [[2, 1], [1, 2]]");
        TRY(parse_list(scanner, term, parameter, starting));
        if (rows++ == 0)
            parameter->width = parameter->count;
        if (parameter->count != rows * parameter->width)
            return FAIL_AT(scanner, row, "this row is not as long as the first");
    } while (scanner_accept(scanner, ","));
    if (!scanner_accept(scanner, "]"))
        return EXPECTED(scanner, "',' or ']'");
    if (rows != parameter->width)
        return FAIL_AT(scanner, start, "%s must be square, but is %" PRId64 " x %" PRId64,
                       parameter->type->name, rows, parameter->width);

    ALLOCATE(scanner->context, scanner->arena, term->mixing, parameter->count);
    mercer_status status = covariance_factor(scanner->context, parameter, term->mixing);
    if (status == MERCER_INVALID_ARGUMENT)
        scanner_point_at(scanner, start);
    return status;
}

mercer_status parse_parameter(Scanner *scanner, const ParameterType *type, Term *term) {
    Parameter *parameter = &term->parameters[type->slot];
    parameter->type = type;
    bool starting = scanner_accept(scanner, "~");
    bool per_column = type->slot == SLOT_TRANSFORM || type->slot == SLOT_PERIOD;
    bool listed = per_column && scanner_accept(scanner, "[");
    ALLOCATE(scanner->context, scanner->arena, parameter->values,
             listed ? scanner_count_entries(scanner) : 1);
    if (parameter_type_is_matrix(type) && !listed)
        return EXPECTED(scanner, "a matrix, as in [[2, 1], [1, 2]]");
    if (parameter_type_is_matrix(type))
        return parse_matrix(scanner, term, parameter, starting);
    if (!listed)
        return parse_value(scanner, term, parameter, starting);
    TRY(parse_list(scanner, term, parameter, starting));
    parameter->width = parameter->count;
    return MERCER_OK;
}
