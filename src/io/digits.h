/* How finely a file's numbers were written. A digit's place is its power of ten. */
#ifndef MERCER_IO_DIGITS_H
#define MERCER_IO_DIGITS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    ALL_DIGITS = 16 /* with this many, float64 itself is what rounds */
};

typedef struct Digits {
    bool wanted;
    int64_t count;    /* of the numbers other than 0 */
    int64_t most;     /* significant digits in any of them */
    int64_t finest;   /* the lowest place of a last digit */
    int64_t coarsest; /* the highest, among the numbers with the most digits */
} Digits;

static inline bool digits_wanted(const Digits *digits) {
    return digits->wanted && digits->most < ALL_DIGITS;
}

/* Takes in the text of a number, whose decimal mark is `mark`. */
void digits_note(Digits *digits, const char *text, const char *end, char mark);

void digits_merge(Digits *digits, Digits other);

/* Sets whichever applies, if either does: as in mercer_table_rows. */
void digits_conclude(const Digits *digits, double *rounding, double *significant);

#endif
