/* Both directions multiply by a 64-bit power of ten, after Lemire, "Number parsing at a gigabyte
 * per second" (2021). Where that cannot settle the rounding, strtod does. */
#include "base/number.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

enum {
    MAX_POWER = 345,
    MAX_EXACT_POWER = 15,
    MAX_DIGITS = 19 /* what a uint64_t holds */
};

typedef unsigned __int128 Wide;

/* significand * 2^exponent, with the top bit set, rounded down. */
typedef struct Power {
    uint64_t significand;
    int exponent;
} Power;

static const double EXACT_POWERS[MAX_EXACT_POWER + 1] = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

static atomic_bool prepared;
static locale_t c_locale;
static Power powers_of_ten[2 * MAX_POWER + 1];

/* Working to 124 bits keeps the error of all the steps together below 2^-113. */
static void fill_powers(int direction) {
    Wide significand = (Wide)1 << 123;
    int exponent = -123;
    for (int k = 0; k <= MAX_POWER; k++) {
        powers_of_ten[MAX_POWER + direction * k] =
            (Power){(uint64_t)(significand >> 60), exponent + 60};
        significand = direction > 0 ? significand * 10 : (significand << 4) / 10;
        exponent -= direction > 0 ? 0 : 4;
        for (; significand >> 124; significand >>= 1)
            exponent++;
    }
}

static void fill_tables(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    fill_powers(1);
    fill_powers(-1);
    prepared = true;
}

static void prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!prepared)
        pthread_once(&once, fill_tables);
}

/* Rounds digits * 10^scale to the nearest double. Declines near a tie and outside the normal
 * range. */
static inline bool round_decimal(uint64_t digits, int64_t scale, double *value) {
    /* Where both numbers are exact doubles, one division rounds correctly. */
    if (FLT_EVAL_METHOD == 0 && digits >> 53 == 0 && scale <= 0 && scale >= -MAX_EXACT_POWER) {
        *value = (double)(int64_t)digits / EXACT_POWERS[-scale];
        return true;
    }
    *value = 0;
    if (digits == 0 || scale < -MAX_POWER || scale > MAX_POWER)
        return digits == 0;
    Power power = powers_of_ten[MAX_POWER + scale];
    int shift = __builtin_clzll(digits);
    int64_t product = (int64_t)((Wide)(digits << shift) * power.significand >> 65);
    /* The exact product lies in [product, product + 2). */
    double rounded = (double)product;
    if (product > INT64_MAX - 2 || rounded != (double)(product + 2))
        return false;
    int64_t bits = 0, exponent = power.exponent + 65 - shift;
    memcpy(&bits, &rounded, sizeof bits);
    int64_t biased = (bits >> 52) + exponent;
    if (biased < 1 || biased > 2046)
        return false;
    bits += exponent * ((int64_t)1 << 52);
    memcpy(value, &bits, sizeof bits);
    return true;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Appends the digits that start eight bytes, without a branch on how many, and counts them. */
static inline int scan_eight(const char *text, uint64_t *digits) {
    static const uint64_t shifts[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    const uint64_t ones = UINT64_MAX / 0xFF;
    uint64_t word = 0;
    memcpy(&word, text, sizeof word);
    word = (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word) ^ '0' * ones;
    uint64_t others = ((word + 0x76 * ones) | word) & 0x80 * ones;
    int count = others ? __builtin_ctzll(others) / 8 : 8;
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    *digits = *digits * shifts[count] + (uint32_t)(word * 10000 + (word >> 32));
    return count;
}

static inline const char *scan_digits(const char *text, const char *limit, uint64_t *digits) {
    while (limit - text >= 8) {
        int count = scan_eight(text, digits);
        text += count;
        if (count < 8)
            return text;
    }
    uint64_t sum = *digits;
    for (; is_digit(*text); text++)
        sum = 10 * sum + (uint64_t)(*text - '0');
    *digits = sum;
    return text;
}

const char *number_scan(const char *text, const char *limit, char mark, double *value) {
    prepare();
    double sign = 0.5 - (*text == '-');
    text += *text == '-';
    uint64_t digits = 0, exponent = 0;
    const char *end = scan_digits(text, text, &digits);
    int64_t count = end - text, scale = 0;
    if (*end == mark) {
        const char *fraction = end + 1;
        end = scan_digits(fraction, limit, &digits);
        scale = fraction - end;
        count -= scale;
    }
    if (count == 0 || *end == 'x' || *end == 'X')
        return NULL;
    for (; count > MAX_DIGITS && (*text == '0' || *text == mark); text++)
        count -= *text == '0';
    if (*end == 'e' || *end == 'E') {
        bool negative = end[1] == '-';
        const char *start = end + 1 + (negative || end[1] == '+');
        end = scan_digits(start, start, &exponent);
        if (end == start || end - start > 4)
            return NULL;
        scale += negative ? -(int64_t)exponent : (int64_t)exponent;
    }
    double size = 0;
    if (count > MAX_DIGITS || !round_decimal(digits, scale, &size))
        return NULL;
    *value = copysign(size, sign);
    return end;
}

double number_parse(const char *text, const char **end) {
    double value = 0;
    const char *stop = number_scan(text, text, '.', &value);
    if (!stop)
        return strtod_l(text, (char **)end, c_locale);
    if (end)
        *end = stop;
    return value;
}

/* The whole number nearest to significand * 2^exponent / 10^scale, which is below 10^18. It can
 * miss by 0.511 at 10^17, and 17 digits identify a double up to a miss of 0.555. */
static uint64_t nearest_digits(uint64_t significand, int exponent, int scale) {
    Power power = powers_of_ten[MAX_POWER - scale];
    Wide doubled = (Wide)significand * power.significand >> (-exponent - power.exponent - 1);
    return ((uint64_t)doubled + 1) / 2;
}

/* Finds digits * 10^scale that reads back as `value` > 0: with 15 digits, or 16, or else 17. */
static uint64_t find_digits(double value, int *scale) {
    int exponent = 0;
    uint64_t significand = (uint64_t)(int64_t)(frexp(value, &exponent) * 0x1p53);
    *scale = (int)floor((exponent - 1) * (M_LN2 / M_LN10)) - (DBL_DECIMAL_DIG - 1);
    exponent -= 53;
    *scale += nearest_digits(significand, exponent, *scale) >= UINT64_C(100000000000000000);
    for (int dropped = DBL_DECIMAL_DIG - DBL_DIG; dropped > 0; dropped--) {
        uint64_t digits = nearest_digits(significand, exponent, *scale + dropped);
        double back = 0;
        if (round_decimal(digits, *scale + dropped, &back) && back == value) {
            *scale += dropped;
            return digits;
        }
    }
    return nearest_digits(significand, exponent, *scale);
}

static char *put(char *out, const char *text, int count) {
    memcpy(out, text, (size_t)count);
    return out + count;
}

static char *put_exponent(char *out, int exponent) {
    int size = abs(exponent);
    out = put(out, exponent < 0 ? "e-" : "e+", 2);
    if (size >= 100)
        *out++ = (char)('0' + size / 100);
    *out++ = (char)('0' + size / 10 % 10);
    *out++ = (char)('0' + size % 10);
    return out;
}

/* Lays the digits out as printf's %g does. */
static char *put_positive(char *out, double value) {
    char buffer[MAX_DIGITS] = {0}, *first = buffer + MAX_DIGITS;
    int scale = 0;
    for (uint64_t digits = find_digits(value, &scale); digits; digits /= 10)
        *--first = (char)('0' + digits % 10);
    int count = (int)(buffer + MAX_DIGITS - first), exponent = scale + count - 1;
    bool scientific = exponent < -4 || scale > 0;
    int whole = scientific ? 1 : exponent + 1;
    while (count > whole && first[count - 1] == '0')
        count--;
    if (whole <= 0)
        return put(put(out, "0.000", 2 - whole), first, count);
    out = put(out, first, whole);
    if (count > whole)
        out = put(put(out, ".", 1), first + whole, count - whole);
    return scientific ? put_exponent(out, exponent) : out;
}

int number_format(double value, char text[NUMBER_CAPACITY]) {
    prepare();
    char *out = signbit(value) && !isnan(value) ? put(text, "-", 1) : text;
    if (!isfinite(value))
        out = put(out, isnan(value) ? "nan" : "inf", 3);
    else
        out = value == 0 ? put(out, "0", 1) : put_positive(out, fabs(value));
    *out = '\0';
    return (int)(out - text);
}

int number_round(double value, int digits, char text[NUMBER_CAPACITY]) {
    prepare();
    locale_t callers = uselocale(c_locale); /* for this thread alone */
    int length = snprintf(text, NUMBER_CAPACITY, "%.*g", digits, value);
    uselocale(callers);
    return length;
}
