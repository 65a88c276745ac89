#include "kernel/scanner.h"

#include "base/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXCERPT_REACH = 48, /* bytes shown on each side of a mistake */
    SHOWN_NAME_BYTES = 60
};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (unsigned char)c > 0x7f;
}

static bool is_quote(char c) {
    return c == '"' || c == '\'';
}

static bool continues_character(char c) {
    return ((unsigned char)c & 0xc0) == 0x80;
}

static int count_characters(const char *start, const char *end) {
    int count = 0;
    for (; start < end; start++)
        count += !continues_character(*start);
    return count;
}

static size_t clip(const char *text, size_t length, size_t limit) {
    if (length <= limit)
        return length;
    while (limit > 0 && continues_character(text[limit]))
        limit--;
    return limit;
}

int shown_length(const char *name, size_t length) {
    return (int)clip(name, length, SHOWN_NAME_BYTES);
}

void scanner_point_at(const Scanner *scanner, const char *position) {
    const char *start =
        position - scanner->text > EXCERPT_REACH ? position - EXCERPT_REACH : scanner->text;
    while (start < position && continues_character(*start))
        start++;
    const char *end =
        position + clip(position, strnlen(position, EXCERPT_REACH + 1), EXCERPT_REACH);

    /* A tab or a line break would put the caret in the wrong place. */
    char excerpt[2 * EXCERPT_REACH + 1] = {0};
    for (const char *c = start; c < end; c++)
        excerpt[c - start] = (char)((unsigned char)*c < ' ' || *c == 0x7f ? ' ' : *c);

    const char *before = start > scanner->text ? "..." : "";
    context_set_message(scanner->context, "kernel expression, column %d: %s\n  %s%s%s\n  %*s^",
                        count_characters(scanner->text, position) + 1, scanner->context->message,
                        before, excerpt, *end ? "..." : "",
                        (int)strlen(before) + count_characters(start, position), "");
}

void scanner_move_to(Scanner *scanner, const char *position) {
    scanner->next = position + strspn(position, " \t\r\n");
}

bool scanner_accept(Scanner *scanner, const char *sign) {
    size_t length = strlen(sign);
    if (strncmp(scanner->next, sign, length) != 0)
        return false;
    scanner_move_to(scanner, scanner->next + length);
    return true;
}

size_t identifier_length(const char *text) {
    size_t length = 0;
    while (is_letter(text[length]) || (length > 0 && is_digit(text[length])))
        length++;
    return length;
}

Word scanner_word(Scanner *scanner) {
    Word word = {scanner->next, identifier_length(scanner->next)};
    scanner_move_to(scanner, word.start + word.length);
    return word;
}

bool word_is(Word word, const char *text) {
    return strncmp(word.start, text, word.length) == 0 && text[word.length] == '\0';
}

bool scanner_at_number(const Scanner *scanner) {
    const char *c = scanner->next;
    c += *c == '-';
    c += *c == '.';
    return is_digit(*c);
}

bool scanner_at_quote(const Scanner *scanner) {
    return is_quote(*scanner->next);
}

mercer_status scanner_number(Scanner *scanner, double *number) {
    const char *start = scanner->next;
    if (!scanner_at_number(scanner)) {
        *number = INFINITY;
        return word_is(scanner_word(scanner), "inf") ? MERCER_OK
                                                     : FAIL_AT(scanner, start, "expected a number");
    }
    const char *end = NULL;
    *number = number_parse(start, &end);
    if (isinf(*number))
        return FAIL_AT(scanner, start, "this number is too large for float64");
    /* In 1..10 the first point is not the number's. */
    scanner_move_to(scanner, end - (end[-1] == '.' && end[0] == '.'));
    return MERCER_OK;
}

/* The closing quote, or the end of the text if there is none. */
static const char *find_closing_quote(const char *opening) {
    const char *c = opening + 1;
    while (*c && *c != *opening)
        c += *c == '\\' && c[1] ? 2 : 1;
    return c;
}

/* Reads the escape at *position and moves past it. Gives 0 for a bad one. */
static char read_escape(const char **position) {
    const char *c = *position + 1;
    *position = c + 1;
    if (*c == '\\' || is_quote(*c))
        return *c;
    if (*c != 'x')
        return (char)(*c == 'n' ? '\n' : *c == 't' ? '\t' : *c == 'r' ? '\r' : 0);
    if (c[1] < '0' || c[1] > '7' || !c[2] || !strchr("0123456789abcdefABCDEF", c[2]))
        return 0;
    *position = c + 3;
    return (char)strtol((char[]){c[1], c[2], 0}, NULL, 16);
}

static mercer_status read_quoted(Scanner *scanner, const char **name) {
    const char *closing = find_closing_quote(scanner->next);
    if (!*closing)
        return FAIL_AT(scanner, scanner->next, "this quote is never closed");
    char *out = NULL;
    ALLOCATE(scanner->context, scanner->arena, out, closing - scanner->next);
    *name = out;
    for (const char *c = scanner->next + 1; c < closing; out++) {
        const char *start = c;
        *out = (char)(*c == '\\' ? read_escape(&c) : *c++);
        if (!*out)
            return FAIL_AT(scanner, start,
                           "expected one of \\\\, \\\", \\', \\n, \\r, \\t or \\x01 to \\x7f");
    }
    scanner_move_to(scanner, closing + 1);
    return MERCER_OK;
}

mercer_status scanner_name(Scanner *scanner, const char **name) {
    if (scanner_at_quote(scanner))
        return read_quoted(scanner, name);
    Word word = scanner_word(scanner);
    char *copy = NULL;
    ALLOCATE(scanner->context, scanner->arena, copy, (int64_t)word.length + 1);
    *name = memcpy(copy, word.start, word.length);
    return MERCER_OK;
}

int64_t scanner_count_entries(const Scanner *scanner) {
    int64_t count = 1;
    int open = 1;
    for (const char *c = scanner->next; *c && open > 0; c += *c != '\0') {
        if (is_quote(*c))
            c = find_closing_quote(c);
        open += (*c == '[') - (*c == ']');
        count += *c == ',';
    }
    return count;
}
