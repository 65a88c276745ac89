/* Sums, products, labels and parentheses, by recursive descent. */
#include "kernel/parse.h"

#include <string.h>

typedef struct Parser {
    Scanner scanner;
    int nesting, term_count;
} Parser;

static mercer_status parse_sum(Parser *parser, Node **node);

static mercer_status parse_group(Parser *parser, Node **node) {
    Scanner *scanner = &parser->scanner;
    if (++parser->nesting > MAX_NESTING)
        return FAIL_AT(scanner, scanner->next, "parentheses may nest at most %d deep", MAX_NESTING);
    scanner_accept(scanner, "(");
    TRY(parse_sum(parser, node));
    parser->nesting--;
    return scanner_accept(scanner, ")") ? MERCER_OK : EXPECTED(scanner, "'+', '*' or ')'");
}

static mercer_status parse_factor(Parser *parser, Node **node) {
    Scanner *scanner = &parser->scanner;
    if (*scanner->next == '(')
        return parse_group(parser, node);
    if (++parser->term_count > MAX_TERMS)
        return FAIL_AT(scanner, scanner->next, "a kernel may have at most %d terms", MAX_TERMS);
    ALLOCATE(scanner->context, scanner->arena, *node, 1);
    if (*scanner->next != '~' && !scanner_at_number(scanner))
        return parse_term(scanner, &(*node)->term);
    **node = (Node){NODE_NUMBER, .term.type = CONSTANT_TYPE};
    return parse_parameter(scanner, CONSTANT_TYPE->parameters[0], &(*node)->term);
}

static mercer_status parse_label(Scanner *scanner, const char **label) {
    if (!scanner_at_quote(scanner)) {
        Scanner ahead = *scanner;
        if (scanner_word(&ahead).length == 0 || *ahead.next != ':')
            return MERCER_OK;
    }
    TRY(scanner_name(scanner, label));
    return scanner_accept(scanner, ":") ? MERCER_OK : EXPECTED(scanner, "':' after a label");
}

static mercer_status parse_summand(Parser *parser, Node **node) {
    Scanner *scanner = &parser->scanner;
    const char *start = scanner->next;
    const char *label = NULL;
    TRY(parse_label(scanner, &label));
    TRY(parse_factor(parser, node));
    while (scanner_accept(scanner, "*")) {
        Node *factor = NULL;
        TRY(parse_factor(parser, &factor));
        TRY(node_join(scanner->context, scanner->arena, NODE_PRODUCT, node, factor));
    }
    if (label && (*node)->label)
        return FAIL_AT(scanner, start, "this term has two labels");
    if (label)
        (*node)->label = label;
    return MERCER_OK;
}

static mercer_status parse_sum(Parser *parser, Node **node) {
    Scanner *scanner = &parser->scanner;
    TRY(parse_summand(parser, node));
    while (scanner_accept(scanner, "+")) {
        Node *summand = NULL;
        TRY(parse_summand(parser, &summand));
        TRY(node_join(scanner->context, scanner->arena, NODE_SUM, node, summand));
    }
    return MERCER_OK;
}

static mercer_status build_from_text(mercer_context *context, const void *text,
                                     mercer_kernel *kernel) {
    if (strnlen(text, MAX_TEXT_BYTES + 1) > MAX_TEXT_BYTES)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "a kernel expression may be at most %d MiB long", MAX_TEXT_BYTES >> 20);
    Parser parser = {.scanner = {context, &kernel->arena, text, text}};
    scanner_move_to(&parser.scanner, text);
    TRY(parse_sum(&parser, &kernel->root));
    return *parser.scanner.next ? EXPECTED(&parser.scanner, "'+', '*' or the end") : MERCER_OK;
}

mercer_status mercer_kernel_parse(mercer_context *context, const char *expression,
                                  mercer_kernel **kernel) {
    REQUIRE(context, kernel);
    REQUIRE(context, expression);
    return kernel_create(context, build_from_text, expression, kernel);
}
