/* One term: a kernel's name, its columns and its arguments. */
#include "kernel/parse.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_INDEX_DIGITS = 18
};

static void append_choice(mercer_context *context, bool first, const char *choice) {
    context_set_message(context, "%s%s %s", context->message, first ? "" : ",", choice);
}

static mercer_status parse_type(Scanner *scanner, const KernelType **type) {
    Word word = scanner_word(scanner);
    if (word.length == 0)
        return EXPECTED(scanner, "a kernel, a number or '('");
    for (*type = KERNEL_TYPES; (*type)->name; ++*type)
        if (word_is(word, (*type)->name))
            return MERCER_OK;

    if (word_is(word, "laplacian"))
        return FAIL_AT(scanner, word.start,
                       "'laplacian' has two meanings: write laplace_l2 for the Euclidean distance, "
                       "as in textbooks, or laplace_l1 for the L1 distance, as in scikit-learn");
    if (word_is(word, CALLBACK_TYPE.name))
        return FAIL_AT(scanner, word.start, "a callback is a function, which text cannot supply");
    mercer_context *context = scanner->context;
    context_set_message(context, "unknown kernel '%.*s'; the kernels are",
                        shown_length(word.start, word.length), word.start);
    for (const KernelType *known = KERNEL_TYPES; known->name; known++)
        append_choice(context, known == KERNEL_TYPES, known->name);
    return FAIL_AT(scanner, word.start, "%s", context->message);
}

static mercer_status parse_column(Scanner *scanner, Column *column) {
    column->index = UNKNOWN_COLUMN;
    if (scanner_at_quote(scanner) || identifier_length(scanner->next) > 0)
        return scanner_name(scanner, &column->name);
    size_t digits = strspn(scanner->next, "0123456789");
    if (digits == 0 || digits > MAX_INDEX_DIGITS)
        return EXPECTED(scanner, "a column's name, or its index counting from 0");
    column->index = strtoll(scanner->next, NULL, 10);
    scanner_move_to(scanner, scanner->next + digits);
    return MERCER_OK;
}

static mercer_status parse_columns(Scanner *scanner, Term *term) {
    if (!kernel_type_reads_columns(term->type))
        return FAIL_AT(scanner, scanner->next, "%s has no columns to choose", term->type->name);
    ALLOCATE(scanner->context, scanner->arena, term->columns, scanner_count_entries(scanner));
    do
        TRY(parse_column(scanner, &term->columns[term->column_count++]));
    while (scanner_accept(scanner, ","));
    return scanner_accept(scanner, "]")
               ? MERCER_OK
               : EXPECTED(scanner, "',' or ']' (put a name with spaces or signs in quotes)");
}

static bool has_lengths(const KernelType *type) {
    const ParameterType *transform = kernel_type_parameter(type, SLOT_TRANSFORM);
    return transform && !parameter_type_is_matrix(transform);
}

static mercer_status refuse_argument(Scanner *scanner, const KernelType *type, Word word) {
    mercer_context *context = scanner->context;
    if (!type->parameters[0])
        return FAIL_AT(scanner, word.start, "expected ')': %s has no parameters", type->name);
    if (word.length == 0)
        context_set_message(context, "expected a parameter's name; %s takes", type->name);
    else
        context_set_message(context, "unknown parameter '%.*s'; %s takes",
                            shown_length(word.start, word.length), word.start, type->name);
    for (int i = 0; type->parameters[i]; i++)
        append_choice(context, i == 0, type->parameters[i]->name);
    if (has_lengths(type))
        append_choice(context, false, "ard");
    return FAIL_AT(scanner, word.start, "%s", context->message);
}

static mercer_status parse_argument(Scanner *scanner, Term *term) {
    Word word = scanner_word(scanner);
    if (word_is(word, "ard") && has_lengths(term->type)) {
        term->ard = true;
        return MERCER_OK;
    }
    /* Only const is plain enough to need no name for its parameter. */
    bool unnamed = word.length == 0 && term->type == CONSTANT_TYPE;
    const ParameterType *const *known = term->type->parameters;
    while (*known && !unnamed && !word_is(word, (*known)->name))
        known++;
    if (!*known)
        return refuse_argument(scanner, term->type, word);

    const ParameterType *earlier = term->parameters[(*known)->slot].type;
    if (earlier == *known)
        return FAIL_AT(scanner, word.start, "%s is given twice", earlier->name);
    if (earlier)
        return FAIL_AT(scanner, word.start, "%s takes %s or %s, but not both", term->type->name,
                       earlier->name, (*known)->name);
    if (!unnamed && !scanner_accept(scanner, "="))
        return EXPECTED(scanner, "'='");
    return parse_parameter(scanner, *known, term);
}

static mercer_status parse_arguments(Scanner *scanner, Term *term) {
    if (scanner_accept(scanner, ")"))
        return MERCER_OK;
    do {
        const char *start = scanner->next;
        TRY(parse_argument(scanner, term));
        if (term->ard && term->mixing)
            return FAIL_AT(scanner, start, "%s takes ard or cov, but not both", term->type->name);
    } while (scanner_accept(scanner, ","));
    return scanner_accept(scanner, ")") ? MERCER_OK : EXPECTED(scanner, "',' or ')'");
}

mercer_status parse_term(Scanner *scanner, Term *term) {
    TRY(parse_type(scanner, &term->type));
    if (scanner_accept(scanner, "["))
        TRY(parse_columns(scanner, term));
    if (scanner_accept(scanner, "("))
        TRY(parse_arguments(scanner, term));
    if (*scanner->next == '[' && !term->columns)
        return FAIL_AT(scanner, scanner->next,
                       "columns come before parameters, as in rbf[0, 1](l=2)");
    return MERCER_OK;
}
