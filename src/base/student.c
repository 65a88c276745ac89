#include "base/student.h"

#include <float.h>
#include <math.h>

/* log(Gamma(a + 1/2) / (Gamma(a) sqrt(a))), by Stirling's series. A difference of two lgammas would
 * cancel for large a. */
static double log_gamma_ratio(double a) {
    if (a < 30)
        return log_gamma_ratio(a + 1) + log(sqrt(a * (a + 1)) / (a + 0.5));
    double s = 1 / (a * a);
    return (-1.0 / 8 + s * (1.0 / 192 + s * (-1.0 / 640 + s * 17.0 / 14336))) / a;
}

double student_log_density(double t, double freedom) {
    double peak = -log(2 * M_PI) / 2;
    if (isinf(freedom))
        return peak - t * t / 2;
    return peak + log_gamma_ratio(freedom / 2) - (freedom + 1) / 2 * log1p(t * t / freedom);
}

/* The hypergeometric function F(a, 1; c; x), for x up to 1/2. Its terms are all positive. */
static double hypergeometric(double a, double c, double x) {
    double sum = 1, term = 1;
    for (int k = 0; term > DBL_EPSILON * sum / 4; k++) {
        term *= x * (a + k) / (c + k);
        sum += term;
    }
    return sum;
}

/* P(|T| <= t) is an incomplete beta function, summed from whichever end is nearer. */
static double central_probability(double t, double freedom) {
    if (isinf(freedom))
        return erf(t / M_SQRT2);
    double front = 2 * t * exp(student_log_density(t, freedom));
    double a = (freedom + 1) / 2, total = freedom + t * t;
    if (t * t <= freedom)
        return front * hypergeometric(a, 1.5, t * t / total);
    return 1 - front / freedom * hypergeometric(a, freedom / 2 + 1, freedom / total);
}

double student_half_width(double probability, double freedom) {
    /* Sums of rounded terms may never come closer to 1 than this. */
    probability = fmin(probability, 1 - 64 * DBL_EPSILON);
    double low = 0, high = 1;
    while (central_probability(high, freedom) < probability) {
        low = high;
        high *= 2;
    }
    for (int halving = 0; halving < 100 && high - low > DBL_EPSILON * high; halving++) {
        double middle = (low + high) / 2;
        *(central_probability(middle, freedom) < probability ? &low : &high) = middle;
    }
    return high;
}
