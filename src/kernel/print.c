/* A tree as text that parses back to the same tree. */
#include "base/number.h"
#include "kernel/scanner.h"
#include "kernel/tree.h"

#include <stdio.h>
#include <stdlib.h>

static void print_name(FILE *out, const char *name) {
    if (*name && name[identifier_length(name)] == '\0') {
        fputs(name, out);
        return;
    }
    fputc('"', out);
    for (const char *c = name; *c; c++) {
        if (*c == '"' || *c == '\\')
            fprintf(out, "\\%c", *c);
        else if ((unsigned char)*c < ' ' || *c == 0x7f)
            fprintf(out, "\\x%02x", *c);
        else
            fputc(*c, out);
    }
    fputc('"', out);
}

static void print_number(FILE *out, const char *prefix, double number) {
    char text[NUMBER_CAPACITY];
    number_format(number, text);
    fputs(prefix, out);
    fputs(text, out);
}

static void print_value(FILE *out, Value value) {
    if (value.freedom != VALUE_BOUNDED)
        print_number(out, value.freedom == VALUE_START ? "~" : "", value.number);
    if (value_has_bounds(value)) {
        print_number(out, value.freedom == VALUE_START ? " in " : "", value.low);
        print_number(out, "..", value.high);
    }
}

static void print_parameter(FILE *out, const Parameter *parameter) {
    int brackets = (parameter->width > 0) + parameter_type_is_matrix(parameter->type);
    fprintf(out, "%s=%.*s", parameter->type->name, brackets, "[[");
    for (int64_t i = 0; i < parameter->count; i++) {
        if (i > 0)
            fputs(i % parameter->width == 0 ? "], [" : ", ", out);
        print_value(out, parameter->values[i]);
    }
    fprintf(out, "%.*s", brackets, "]]");
}

static void print_columns(FILE *out, const Term *term) {
    for (int64_t j = 0; j < term->column_count; j++) {
        fputs(j == 0 ? "[" : ", ", out);
        if (term->columns[j].name)
            print_name(out, term->columns[j].name);
        else
            fprintf(out, "%" PRId64, term->columns[j].index);
    }
    fputc(']', out);
}

static void print_term(FILE *out, const Term *term) {
    fputs(term->type->name, out);
    if (term->columns)
        print_columns(out, term);
    bool opened = term->ard;
    if (term->ard)
        fputs("(ard", out);
    for (const ParameterType *const *type = term->type->parameters; *type; type++) {
        const Parameter *parameter = &term->parameters[(*type)->slot];
        if (parameter->type != *type)
            continue;
        fputs(opened ? ", " : "(", out);
        opened = true;
        print_parameter(out, parameter);
    }
    if (opened)
        fputc(')', out);
}

/* Returns how deep the parentheses nest. */
static int print_node(FILE *out, const Node *node, bool in_product) {
    /* A label covers a whole product, but only one summand. */
    bool around_label = node->label && in_product;
    bool around_sum = node->kind == NODE_SUM && (node->label || in_product);
    fputs(around_label ? "(" : "", out);
    if (node->label) {
        print_name(out, node->label);
        fputs(": ", out);
    }
    fputs(around_sum ? "(" : "", out);

    if (node->kind == NODE_TERM)
        print_term(out, &node->term);
    if (node->kind == NODE_NUMBER)
        print_value(out, node->term.parameters[SLOT_A].values[0]);
    int deepest = 0;
    for (const Node *child = node->children; child; child = child->next) {
        deepest = (int)max_int64(deepest, print_node(out, child, node->kind == NODE_PRODUCT));
        if (child->next)
            fputs(node->kind == NODE_SUM ? " + " : " * ", out);
    }

    fputs(around_sum ? ")" : "", out);
    fputs(around_label ? ")" : "", out);
    return deepest + around_label + around_sum;
}

mercer_status node_print(mercer_context *context, Arena *arena, const Node *node,
                         const char **text) {
    char *buffer = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&buffer, &length);
    if (!out)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    int nesting = print_node(out, node, false);
    bool failed = ferror(out);
    failed |= fclose(out) != 0;
    TRY(arena_adopt(context, arena, buffer, free));
    if (failed || !buffer)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    if (nesting > MAX_NESTING)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "a kernel's parentheses may nest at most %d deep", MAX_NESTING);
    if (length > MAX_TEXT_BYTES)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "a kernel's expression may be at most %d MiB long", MAX_TEXT_BYTES >> 20);
    *text = buffer;
    return MERCER_OK;
}
