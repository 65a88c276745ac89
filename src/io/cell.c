#include "io/cell.h"

#include "base/number.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    RESPELLED_CAPACITY = 1100, /* enough for the exact value of any double */
    EXCERPT_BYTES = 60
};

static const char DIGITS[] = "0123456789";

static bool is_one_of(const char *cell, const char *const *words) {
    for (; *words; words++)
        if (strcasecmp(cell, *words) == 0)
            return true;
    return false;
}

static CellKind parse_with_point(const char *cell, double *value) {
    const char *end = NULL;
    *value = number_parse(cell, &end);
    if (end == cell || *end)
        return CELL_TEXT;
    const char *digits = cell + (*cell == '-' || *cell == '+');
    if (*cell < '+' || (digits[0] == '0' && (digits[1] == 'x' || digits[1] == 'X')))
        return CELL_TEXT;
    if (isfinite(*value))
        return CELL_NUMBER;
    return isnan(*value) ? CELL_MISSING : CELL_INFINITE;
}

static size_t prefix_length(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? length : 0;
}

/* The length of a separator that stands before exactly three digits, or 0. */
static size_t group_separator(const char *text, char mark) {
    size_t length = *text && *text != mark && strchr(".,' ", *text);
    length += prefix_length(text, "\u00A0") + prefix_length(text, "\u202F");
    return length && strspn(text + length, DIGITS) == 3 ? length : 0;
}

/* Spells a number as C does. Fails if it is too long, or has a point that it should not. */
static bool respell(const char *cell, char mark, bool grouped, char out[RESPELLED_CAPACITY]) {
    if (strlen(cell) >= RESPELLED_CAPACITY)
        return false;
    cell += prefix_length(cell, "\u00A0");
    size_t sign = prefix_length(cell, "\u2212") + (*cell == '-');
    if (sign)
        *out++ = '-';
    cell += sign;
    size_t digits = strspn(cell, DIGITS), separator = 0;
    for (grouped &= digits >= 1 && digits <= 3 && *cell != '0';; digits = 3) {
        memcpy(out, cell, digits);
        out += digits;
        cell += digits;
        if (!grouped || !(separator = group_separator(cell, mark)))
            break;
        cell += separator;
    }
    for (; *cell && (*cell != '\xC2' || strcmp(cell, "\u00A0") != 0); cell++) {
        if (*cell == '.' && mark != '.')
            return false;
        *out++ = (char)(*cell == mark ? '.' : *cell);
    }
    *out = '\0';
    return true;
}

CellKind cell_parse(const char *cell, char mark, bool grouped, double *value) {
    static const char *const missing[] = {"",     "NA", "N/A", "#N/A", "<NA>",   "null",
                                          "none", "?",  "-",   ".",    "\u00A0", NULL};
    char respelled[RESPELLED_CAPACITY];
    CellKind kind = mark == '.' ? parse_with_point(cell, value) : CELL_TEXT;
    if (kind == CELL_TEXT && respell(cell, mark, grouped, respelled))
        kind = parse_with_point(respelled, value);
    return kind == CELL_TEXT && is_one_of(cell, missing) ? CELL_MISSING : kind;
}

CellKind cell_guess(const char *cell, double *value) {
    CellKind kind = cell_parse(cell, '.', true, value);
    if (kind == CELL_TEXT)
        kind = cell_parse(cell, ',', true, value);
    return kind == CELL_INFINITE ? CELL_NUMBER : kind;
}

bool cell_is_ambiguous(const char *cell) {
    cell += strcspn(cell, "0123456789.,");
    size_t whole = strspn(cell, DIGITS);
    return whole >= 1 && whole <= 3 && *cell != '0' && cell[whole] &&
           strspn(cell + whole + 1, DIGITS) == 3 && !strpbrk(cell, "eE");
}

bool cell_labels_summary(const char *cell) {
    static const char *const labels[] = {"total", "totals", "total:",  "grand total",
                                         "sum",   "mean",   "average", NULL};
    return (unsigned char)*cell >= 'A' && is_one_of(cell, labels);
}

int cell_excerpt(const char *cell) {
    int length = (int)strnlen(cell, EXCERPT_BYTES);
    while (length && (cell[length] & 0xC0) == 0x80)
        length--;
    return length;
}
