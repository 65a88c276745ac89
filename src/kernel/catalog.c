#include "kernel/catalog.h"

#include <float.h>
#include <math.h>

#define ROOT_LOG2E 1.2011224087864497949
#define ROOT_6 2.4494897427831780982
#define ROOT_10 3.1622776601683793320

static const Range FINITE = {-DBL_MAX, DBL_MAX, false, "finite"};
static const Range NOT_NEGATIVE = {0, DBL_MAX, false, "finite and at least 0"};
static const Range POSITIVE = {DBL_TRUE_MIN, DBL_MAX, false, "finite and above 0"};
/* An infinite length leaves a column out. */
static const Range LENGTHS = {DBL_TRUE_MIN, INFINITY, false, "above 0"};
/* Points on a circle are rounded, which a shorter length would magnify past the stated accuracy. */
static const Range CIRCLE_LENGTHS = {1e-3, INFINITY, false, "at least 0.001"};
static const Range DEGREES = {0, 1e6, false, "from 0 to 1000000"};
static const Range WHOLE_DEGREES = {1, 1e6, true, "a whole number from 1 to 1000000"};

static const ParameterType LENGTH = {"l", SLOT_TRANSFORM, &LENGTHS, .start = START_SPREAD};
static const ParameterType SIGMA = {"sigma", SLOT_TRANSFORM, &LENGTHS, .start = START_SPREAD};
static const ParameterType RATE = {"gamma", SLOT_TRANSFORM, &NOT_NEGATIVE, START_SPREAD,
                                   .form = FORM_RATE};
static const ParameterType SQUARED_RATE = {"gamma", SLOT_TRANSFORM, &NOT_NEGATIVE, START_SPREAD,
                                           .form = FORM_SQUARED_RATE};
static const ParameterType METRIC = {"cov", SLOT_TRANSFORM, &FINITE, START_NONE,
                                     .form = FORM_METRIC};
static const ParameterType PRIOR = {"cov", SLOT_TRANSFORM, &FINITE, START_NONE, .form = FORM_PRIOR};
static const ParameterType ALPHA = {"alpha", SLOT_A, &POSITIVE, .default_value = 1, .tuned = true};
static const ParameterType PERIOD = {"period", SLOT_PERIOD, &POSITIVE, .start = START_SPAN};
static const ParameterType CIRCLE_LENGTH = {"l", SLOT_TRANSFORM, &CIRCLE_LENGTHS,
                                            .default_value = 1, .tuned = true};
static const ParameterType POLY_DEGREE = {"degree", SLOT_C, &WHOLE_DEGREES, .default_value = 2};
static const ParameterType POLY_GAMMA = {"gamma", SLOT_A, &POSITIVE, .default_value = 1};
static const ParameterType POLY_COEF0 = {"coef0", SLOT_B, &NOT_NEGATIVE, .default_value = 1};
static const ParameterType POWER_DEGREE = {"degree", SLOT_C, &DEGREES, .default_value = 2};
static const ParameterType POWER_GAMMA = {"gamma", SLOT_A, &NOT_NEGATIVE, .default_value = 1};
static const ParameterType ANY_COEF0 = {"coef0", SLOT_B, &FINITE, .default_value = 1};
static const ParameterType SIGMOID_GAMMA = {"gamma", SLOT_A, &NOT_NEGATIVE,
                                            .start = START_INVERSE_DOT};
static const ParameterType CHI2_GAMMA = {"gamma", SLOT_A, &NOT_NEGATIVE,
                                         .start = START_INVERSE_CHI2};
static const ParameterType VALUE = {"value", SLOT_A, &NOT_NEGATIVE, .default_value = 1};

/* Only a whole power is defined for a negative base. */
static void prefer_whole_power(Leaf *leaf, double *scale) {
    (void)scale;
    if (leaf->c == floor(leaf->c))
        leaf->profile = PROFILE_WHOLE_POWER;
}

static void divide_distance_by_alpha(Leaf *leaf, double *scale) {
    *scale /= sqrt(leaf->a);
}

static void negate(Leaf *leaf, double *scale) {
    (void)scale;
    leaf->a = -1;
}

/* A Matern kernel has the scale sqrt(4 nu), so that the profile's r is sqrt(2 nu) |x - z| / l. */
/* clang-format off */
const KernelType KERNEL_TYPES[] = {
    {"const", {&VALUE},
     EMBED_IDENTITY, STATISTIC_ONE, PROFILE_AFFINE, .mercer = true},
    {"linear", {&PRIOR},
     EMBED_IDENTITY, STATISTIC_DOT, PROFILE_IDENTITY, .mercer = true, .scale = 1},
    {"poly", {&POLY_DEGREE, &POLY_GAMMA, &POLY_COEF0},
     EMBED_IDENTITY, STATISTIC_DOT, PROFILE_WHOLE_POWER, .mercer = true},
    {"rbf", {&LENGTH, &SIGMA, &SQUARED_RATE, &METRIC},
     EMBED_IDENTITY, STATISTIC_SQUARED, PROFILE_HALVING, .mercer = true, .scale = ROOT_LOG2E},
    {"laplace_l1", {&LENGTH, &SIGMA, &RATE},
     EMBED_IDENTITY, STATISTIC_L1, PROFILE_HALVING, .mercer = true, .scale = M_LOG2E},
    {"laplace_l2", {&LENGTH, &SIGMA, &RATE, &METRIC},
     EMBED_IDENTITY, STATISTIC_SQUARED, PROFILE_MATERN12, .mercer = true, .scale = M_SQRT2},
    {"matern12", {&LENGTH, &SIGMA, &RATE, &METRIC},
     EMBED_IDENTITY, STATISTIC_SQUARED, PROFILE_MATERN12, .mercer = true, .scale = M_SQRT2},
    {"matern32", {&LENGTH, &METRIC},
     EMBED_IDENTITY, STATISTIC_SQUARED, PROFILE_MATERN32, .mercer = true, .scale = ROOT_6},
    {"matern52", {&LENGTH, &METRIC},
     EMBED_IDENTITY, STATISTIC_SQUARED, PROFILE_MATERN52, .mercer = true, .scale = ROOT_10},
    {"rq", {&LENGTH, &METRIC, &ALPHA},
     EMBED_IDENTITY, STATISTIC_SQUARED, PROFILE_RATIONAL, .mercer = true, .scale = 1,
     .adjust = divide_distance_by_alpha},
    {"periodic", {&PERIOD, &CIRCLE_LENGTH},
     EMBED_CIRCLE, STATISTIC_SQUARED, PROFILE_HALVING, .mercer = true, .scale = ROOT_LOG2E},
    {"cosine", {NULL},
     EMBED_UNIT, STATISTIC_DOT, PROFILE_IDENTITY, .mercer = true},
    {"tanimoto", {NULL},
     EMBED_IDENTITY, STATISTIC_TANIMOTO, PROFILE_IDENTITY, .mercer = true},
    {"chi2", {&CHI2_GAMMA},
     EMBED_IDENTITY, STATISTIC_CHI2, PROFILE_DECAY, .mercer = true},
    {"additive_chi2", {NULL},
     EMBED_IDENTITY, STATISTIC_CHI2, PROFILE_AFFINE, .mercer = false, .adjust = negate},
    {"sigmoid", {&SIGMOID_GAMMA, &ANY_COEF0},
     EMBED_IDENTITY, STATISTIC_DOT, PROFILE_TANH, .mercer = false},
    {"power", {&POWER_DEGREE, &POWER_GAMMA, &ANY_COEF0},
     EMBED_IDENTITY, STATISTIC_DOT, PROFILE_POWER, .mercer = false, .adjust = prefer_whole_power},
    {"precomputed", {NULL},
     EMBED_IDENTITY, STATISTIC_STORED, PROFILE_IDENTITY, .mercer = false},
    {.name = NULL}};
/* clang-format on */

const KernelType *const CONSTANT_TYPE = &KERNEL_TYPES[0];
const KernelType CALLBACK_TYPE = {.name = "callback", .statistic = STATISTIC_CALLBACK};

const ParameterType *kernel_type_parameter(const KernelType *type, Slot slot) {
    const ParameterType *const *parameter = type->parameters;
    while (*parameter && (*parameter)->slot != slot)
        parameter++;
    return *parameter;
}

double divide_by_length(double scale, double number, Form form) {
    return form == FORM_RATE           ? scale * number
           : form == FORM_SQUARED_RATE ? scale * M_SQRT2 * sqrt(number)
                                       : scale / number;
}

bool range_contains(const Range *range, double number) {
    return number >= range->low && number <= range->high &&
           (!range->whole || number == floor(number));
}
