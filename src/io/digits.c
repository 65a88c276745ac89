#include "io/digits.h"

#include "base/matrix.h"

#include <math.h>
#include <stdlib.h>

enum {
    PRINTF_DIGITS = 6, /* whole numbers as long as this may have lost a fraction to %g */
    TYPED_NUMBERS = 64,
    FARTHEST_PLACE = 400 /* past the range of float64 */
};

void digits_note(Digits *digits, const char *text, const char *end, char mark) {
    int64_t count = 0, place = 0;
    for (bool fraction = false; text < end && *text != 'e' && *text != 'E'; text++) {
        bool digit = *text >= '0' && *text <= '9';
        fraction |= !digit && *text == mark;
        count += digit && (count > 0 || *text != '0');
        place -= digit && fraction;
    }
    if (text < end)
        place += max_int64(-FARTHEST_PLACE, min_int64(strtol(text + 1, NULL, 10), FARTHEST_PLACE));
    digits_merge(digits, (Digits){true, 1, count, place, place});
}

void digits_merge(Digits *digits, Digits other) {
    if (other.most == 0)
        return;
    digits->count += other.count;
    digits->finest = digits->most ? min_int64(digits->finest, other.finest) : other.finest;
    if (other.most > digits->most)
        digits->coarsest = other.coarsest;
    else if (other.most == digits->most)
        digits->coarsest = max_int64(digits->coarsest, other.coarsest);
    digits->most = max_int64(digits->most, other.most);
}

/* With fixed decimals the longest numbers end in the finest place of all, even where trailing zeros
 * were dropped. With significant digits, smaller numbers go on past them. */
void digits_conclude(const Digits *digits, double *rounding, double *significant) {
    if (digits->most == 0 || digits->most >= ALL_DIGITS ||
        (digits->finest == 0 && digits->most < PRINTF_DIGITS))
        return;
    /* A few short numbers, as in 1, 0.9, 0.1, were typed rather than cut to a length. */
    bool typed = digits->most < 3 && digits->count <= TYPED_NUMBERS;
    if (digits->coarsest == digits->finest || typed)
        *rounding = 0.5 / pow(10, (double)-digits->finest);
    else
        *significant = (double)digits->most;
}
