#include "io/date.h"

#include <math.h>
#include <stddef.h>
#include <time.h>

/* Reads exactly `length` characters, as strptime would also take a part number such as 12-3-4. */
static const char *take(const char *text, const char *format, ptrdiff_t length, struct tm *time) {
    const char *end = strptime(text, format, time);
    return end && end - text == length ? end : NULL;
}

/* What a fraction of a second and a zone add, or NaN if the text holds anything else. */
static double ending_of(const char *text) {
    double fraction = 0, place = 1;
    if (*text == '.') {
        for (text++; *text >= '0' && *text <= '9'; text++) {
            place /= 10;
            fraction += place * (*text - '0');
        }
    }
    if (*text != '+' && *text != '-')
        return text[*text == 'Z'] ? NAN : fraction;
    struct tm zone = {0};
    const char *end = take(text + 1, "%H:%M", 5, &zone);
    if (!end || *end)
        return NAN;
    return fraction + (*text == '+' ? -60 : 60) * (60 * zone.tm_hour + zone.tm_min);
}

double date_parse(const char *text) {
    struct tm time = {0};
    double ending = 0;
    const char *end = take(text, "%Y-%m-%d", 10, &time);
    if (!end)
        return NAN;
    if (*end) {
        const char *clock = *end == 'T' || *end == ' ' ? take(end + 1, "%H:%M", 5, &time) : NULL;
        end = clock && *clock == ':' ? take(clock + 1, "%S", 2, &time) : clock;
        ending = end ? ending_of(end) : NAN;
    }
    int day = time.tm_mday;
    double seconds = (double)timegm(&time);
    return time.tm_mday == day ? seconds + ending : NAN; /* 30 February has become March */
}
