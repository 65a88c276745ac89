#include "reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef long double Exact;

static const Exact PI = 3.14159265358979323846264338327950288L;

static double column_length(double l, int64_t j) {
    return l * (1 + (double)(j % 3) / 2);
}

/* Powers of two, so that the covariance is written without rounding. */
static double column_unit(int64_t j) {
    return (double)(1 << j % 3);
}

static double slope(int64_t j) {
    return (double)(j % 5) - 1;
}

static Exact square(Exact a) {
    return a * a;
}

static Exact difference(Pair p, int64_t j) {
    return (Exact)p.x[j] - p.z[j];
}

/* The pair as seen in `count` columns from `first` on. */
static Pair in_columns(Pair p, int64_t first, int64_t count) {
    return (Pair){p.x + first, p.z + first, count, p.z_row, p.l};
}

static Exact dot(const double *x, const double *z, int64_t d) {
    Exact sum = 0;
    for (int64_t j = 0; j < d; j++)
        sum += (Exact)x[j] * z[j];
    return sum;
}

/* Squared distances, in lengths. */
static Exact isotropic(Pair p) {
    Exact sum = 0;
    for (int64_t j = 0; j < p.d; j++)
        sum += square(difference(p, j));
    return sum / square(p.l);
}

static Exact per_column(Pair p) {
    Exact sum = 0;
    for (int64_t j = 0; j < p.d; j++)
        sum += square(difference(p, j) / column_length(p.l, j));
    return sum;
}

/* Correlations 2^-|i - j| are those of a Markov chain, whose innovations are independent. */
static Exact mahalanobis(Pair p) {
    Exact previous = difference(p, 0) / column_unit(0);
    Exact sum = square(previous);
    for (int64_t j = 1; j < p.d; j++) {
        Exact current = difference(p, j) / column_unit(j);
        sum += square(current - previous / 2) / 0.75L;
        previous = current;
    }
    return sum / (p.l * p.l);
}

static Exact manhattan(Pair p) {
    Exact sum = 0;
    for (int64_t j = 0; j < p.d; j++)
        sum += fabsl(difference(p, j));
    return sum;
}

static Exact matern52_at(Exact squared) {
    Exact r = sqrtl(5 * squared);
    return (1 + r + r * r / 3) * expl(-r);
}

static Exact linear(Pair p) {
    return dot(p.x, p.z, p.d);
}

/* With the prior 1 1' + s s', for the slopes s. */
static Exact linear_singular(Pair p) {
    Exact x[2] = {0};
    Exact z[2] = {0};
    for (int64_t j = 0; j < p.d; j++) {
        x[0] += p.x[j];
        z[0] += p.z[j];
        x[1] += (Exact)slope(j) * p.x[j];
        z[1] += (Exact)slope(j) * p.z[j];
    }
    return x[0] * z[0] + x[1] * z[1];
}

static Exact quadratic(Pair p) {
    return square(linear(p) + 1);
}

static Exact quintic(Pair p) {
    return powl(linear(p) / square(p.l) + 0.5L, 5);
}

static Exact signed_cubic(Pair p) {
    return powl(linear(p) / square(p.l) - 3, 3);
}

static Exact fractional_power(Pair p) {
    return powl(linear(p) / square(p.l) + 0.25L, 2.5L);
}

static Exact sigmoid(Pair p) {
    return tanhl(linear(p) / square(p.l) - 0.25L);
}

static Exact cosine(Pair p) {
    Exact norms = sqrtl(dot(p.x, p.x, p.d) * dot(p.z, p.z, p.d));
    return norms == 0 ? 0 : linear(p) / norms;
}

static Exact tanimoto(Pair p) {
    Exact squares = dot(p.x, p.x, p.d) + dot(p.z, p.z, p.d);
    return squares == 0 ? 1 : linear(p) / (squares - linear(p));
}

static Exact additive_chi2(Pair p) {
    Exact sum = 0;
    for (int64_t j = 0; j < p.d; j++)
        if (p.x[j] + p.z[j] != 0)
            sum -= square(difference(p, j)) / ((Exact)p.x[j] + p.z[j]);
    return sum;
}

static Exact chi2(Pair p) {
    return expl(additive_chi2(p) / square(p.l));
}

static Exact rbf(Pair p) {
    return expl(-isotropic(p) / 2);
}

static Exact rbf_gamma(Pair p) {
    return expl(-isotropic(p));
}

static Exact rbf_per_column(Pair p) {
    return expl(-per_column(p) / 2);
}

static Exact rbf_covariance(Pair p) {
    return expl(-mahalanobis(p) / 2);
}

static Exact laplace_l1(Pair p) {
    return expl(-manhattan(p) / p.l);
}

static Exact laplace_l1_per_column(Pair p) {
    Exact sum = 0;
    for (int64_t j = 0; j < p.d; j++)
        sum += fabsl(difference(p, j)) / column_length(p.l, j);
    return expl(-sum);
}

static Exact laplace_l2(Pair p) {
    return expl(-sqrtl(isotropic(p)));
}

static Exact laplace_l2_covariance(Pair p) {
    return expl(-sqrtl(mahalanobis(p)));
}

static Exact matern32(Pair p) {
    Exact r = sqrtl(3 * isotropic(p));
    return (1 + r) * expl(-r);
}

static Exact matern52(Pair p) {
    return matern52_at(isotropic(p));
}

static Exact matern52_per_column(Pair p) {
    return matern52_at(per_column(p));
}

static Exact rq(Pair p) {
    return 1 / (1 + isotropic(p) / 2);
}

static Exact rq_heavy(Pair p) {
    return powl(1 + per_column(p) / (2 * 0.125L), -0.125L);
}

static Exact rq_light(Pair p) {
    return expl(-1e6L * log1pl(isotropic(p) / 2e6L));
}

/* Whole periods are taken off each point first: their difference may not fit a long double. */
static Exact sine_term(Pair p, int64_t j, double period, double l) {
    Exact gap = (Exact)fmod(p.x[j], period) - fmod(p.z[j], period);
    return 2 * square(sinl(PI * gap / period) / l);
}

static Exact periodic(Pair p) {
    Exact sum = 0;
    for (int64_t j = 0; j < p.d; j++)
        sum += sine_term(p, j, 2.7, p.l);
    return expl(-sum);
}

static Exact periodic_per_column(Pair p) {
    return expl(-sine_term(p, 2, 0.9, 2) - sine_term(p, 0, 365.25, 0.5));
}

static Exact constant(Pair p) {
    (void)p;
    return 2.5L;
}

static Exact chosen_columns(Pair p) {
    return matern52_at(square(difference(p, 2) / 0.5L) + square(difference(p, 0) / 3));
}

static Exact sum_of_terms(Pair p) {
    return 2.5L * rbf_per_column(p) + linear(p) / 8 + 1;
}

static Exact product_of_terms(Pair p) {
    return matern32(in_columns(p, 0, 2)) * rbf(in_columns(p, 2, 1));
}

static Exact nested(Pair p) {
    return rq(p) + 3 * (rbf(p) + cosine(p)) * (laplace_l1(p) + 0.5L * laplace_l2(p) * tanimoto(p));
}

static Exact precomputed(Pair p) {
    return p.x[p.z_row];
}

static Exact precomputed_affine(Pair p) {
    return 2 * precomputed(p) + 0.5L;
}

static Exact callback(Pair p) {
    return 1 / (1 + manhattan(p));
}

static Exact callback_product(Pair p) {
    return callback(p) * (rbf(p) + linear(in_columns(p, 0, 1)));
}

enum {
    DISTANCE = STATIONARY | UNIT | BOUNDED
};

const Reference REFERENCES[] = {
    {"rbf(l=$l)", rbf, DISTANCE},
    {"linear", linear, BOUNDED},
    {"laplace_l1(gamma=$r)", laplace_l1, DISTANCE},
    {"laplace_l2(sigma=$l)", laplace_l2, DISTANCE},
    {"2.5 * rbf(l=$L) + linear * 0.125 + 1", sum_of_terms, BOUNDED},
    {"rbf(gamma=$g)", rbf_gamma, DISTANCE},
    {"rbf(sigma=$L)", rbf_per_column, DISTANCE},
    {"rbf(cov=$C)", rbf_covariance, DISTANCE},
    {"laplace_l1(l=$L)", laplace_l1_per_column, DISTANCE},
    {"matern12(cov=$C)", laplace_l2_covariance, DISTANCE},
    {"matern32(l=$l)", matern32, DISTANCE},
    {"matern52(l=$l)", matern52, DISTANCE},
    {"matern52(l=$L)", matern52_per_column, DISTANCE},
    {"matern52[2, 0](l=[0.5, 3])", chosen_columns, DISTANCE | THREE_COLUMNS},
    {"rq(l=$l)", rq, DISTANCE},
    {"rq(l=$L, alpha=0.125)", rq_heavy, DISTANCE},
    {"rq(l=$l, alpha=1e6)", rq_light, DISTANCE},
    {"periodic(period=2.7, l=$l)", periodic, DISTANCE},
    {"periodic[2, 0](period=[0.9, 365.25], l=[2, 0.5])", periodic_per_column,
     DISTANCE | THREE_COLUMNS},
    {"linear(cov=$S)", linear_singular, 0},
    {"poly", quadratic, 0},
    {"poly(degree=5, gamma=$g, coef0=0.5)", quintic, 0},
    {"power(degree=3, gamma=$g, coef0=-3)", signed_cubic, 0},
    {"power(degree=2.5, gamma=$g, coef0=0.25)", fractional_power, NOT_NEGATIVE},
    {"sigmoid(gamma=$g, coef0=-0.25)", sigmoid, 0},
    {"cosine", cosine, BOUNDED},
    {"tanimoto", tanimoto, BOUNDED},
    {"chi2(gamma=$g)", chi2, UNIT | BOUNDED | NOT_NEGATIVE},
    {"additive_chi2", additive_chi2, BOUNDED | NOT_NEGATIVE},
    {"const(2.5)", constant, 0},
    {"matern32[0, 1](l=$l) * rbf[2](l=$l)", product_of_terms, DISTANCE | THREE_COLUMNS},
    {"rq(l=$l) + 3 * (rbf(l=$l) + cosine) * (laplace_l1(l=$l) + 0.5 * matern12(l=$l) * tanimoto)",
     nested, BOUNDED},
    {"precomputed", precomputed, PRECOMPUTED},
    {"2 * precomputed + 0.5", precomputed_affine, PRECOMPUTED},
    {"", callback, CALLBACK},
    {"rbf(l=$l) + linear[0]", callback_product, CALLBACK},
    {NULL, NULL, 0}};

bool reference_callback(void *user, const mercer_matrix *x, const mercer_matrix *y,
                        const mercer_matrix *out) {
    (void)user;
    for (int64_t i = 0; i < x->rows; i++) {
        for (int64_t j = 0; j < y->rows; j++) {
            Pair pair = {(const double *)x->data + i * x->row_stride,
                         (const double *)y->data + j * y->row_stride, .d = x->columns};
            ((double *)out->data)[i * out->row_stride + j] = (double)callback(pair);
        }
    }
    return true;
}

static double entry(char symbol, double l, int64_t i, int64_t j) {
    switch (symbol) {
    case 'r':
        return 1 / l;
    case 'g':
        return 1 / (l * l);
    case 'L':
        return column_length(l, j);
    case 'C':
        return ldexp(l * l * column_unit(i) * column_unit(j), -(int)llabs(i - j));
    case 'S':
        return 1 + slope(i) * slope(j);
    default:
        return l;
    }
}

static void print_list(FILE *out, char symbol, double l, int64_t i, int64_t d) {
    for (int64_t j = 0; j < d; j++)
        fprintf(out, "%c%.17g", j ? ',' : '[', entry(symbol, l, i, j));
    fputc(']', out);
}

static void print_symbol(FILE *out, char symbol, int64_t d, double l) {
    if (symbol == 'C' || symbol == 'S') {
        for (int64_t i = 0; i < d; i++) {
            fputc(i ? ',' : '[', out);
            print_list(out, symbol, l, i, d);
        }
        fputc(']', out);
    } else if (symbol == 'L') {
        print_list(out, symbol, l, 0, d);
    } else {
        fprintf(out, "%.17g", entry(symbol, l, 0, 0));
    }
}

char *reference_expression(const Reference *reference, int64_t d, double l) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        abort();
    for (const char *c = reference->expression; *c; c++) {
        if (*c == '$')
            print_symbol(out, *++c, d, l);
        else
            fputc(*c, out);
    }
    fclose(out);
    return text;
}
