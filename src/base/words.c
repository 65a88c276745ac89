#include "base/words.h"

#include <string.h>

static const char *skip_spaces(const char *text) {
    for (;;) {
        text += strspn(text, " \t\n");
        if (strncmp(text, "\u00A0", 2) != 0)
            return text;
        text += 2;
    }
}

/* The next character. A run of spaces counts as one, and as none at the end. */
static int next_character(const char **text) {
    const char *after = skip_spaces(*text);
    int c = (unsigned char)*after;
    bool spaces = after != *text;
    *text = after + (c && !spaces);
    return c && spaces ? ' ' : c;
}

static int next_folded(const char **text) {
    int c = next_character(text);
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

int words_compare_loosely(const char *a, const char *b) {
    for (a = skip_spaces(a), b = skip_spaces(b);;) {
        int first = next_folded(&a), second = next_folded(&b);
        if (first != second || !first)
            return first - second;
    }
}

int words_compare_exactly(const char *a, const char *b) {
    int order = words_compare_loosely(a, b);
    return order ? order : strcmp(a, b);
}

mercer_status words_tidy(mercer_context *context, Arena *arena, const char *text,
                         const char **tidy) {
    char *copy;
    ALLOCATE(context, arena, copy, (int64_t)strlen(text) + 1);
    *tidy = copy;
    for (text = skip_spaces(text); *text;)
        *copy++ = (char)next_character(&text);
    return MERCER_OK;
}
