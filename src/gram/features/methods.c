/* The table of methods, and their options. */
#include "base/options.h"
#include "gram/features/method.h"

#include <math.h>

/* clang-format off */
#define EACH_METHOD(ROW)                                                                           \
    ROW(MERCER_FEATURES_EXACT, "exact", EXACT_METHOD)                                              \
    ROW(MERCER_FEATURES_TAYLOR, "taylor", TAYLOR_METHOD)                                           \
    ROW(MERCER_FEATURES_GRID, "grid", GRID_METHOD)                                                 \
    ROW(MERCER_FEATURES_FOURIER, "fourier", FOURIER_METHOD)                                        \
    ROW(MERCER_FEATURES_NYSTROEM, "nystroem", NYSTROEM_METHOD)                                       \
    ROW(MERCER_FEATURES_EIGEN, "eigen", EIGEN_METHOD)                                              \
    ROW(MERCER_FEATURES_PCA, "pca", PCA_METHOD)
/* clang-format on */

#define NAME_ROW(id, name, method) [id] = (name),
#define METHOD_ROW(id, name, method) [id] = &(method),
static const char *const NAMES[] = {EACH_METHOD(NAME_ROW) NULL};
static const FeatureMethod *const METHODS[] = {EACH_METHOD(METHOD_ROW) NULL};

static const double LARGEST_COUNT = 0x1p53;

const FeatureOptions FEATURE_DEFAULTS = {
    .size = sizeof(FeatureOptions), .dim = NAN, .order = NAN, .step = NAN, .low = NAN, .high = NAN};

/* clang-format off */
#define FIELD(name, type, least, choices, help)                                                    \
    {#name, help, MERCER_OPTION_##type, offsetof(FeatureOptions, name), least, choices}
#define METHOD_FIELD FIELD(method, CHOICE, 0, NAMES, "how to make the features (default: exact)")

const mercer_option METHOD_OPTION[] = {METHOD_FIELD, {0}};

static const mercer_option OPTION_TABLE[] = {
    METHOD_FIELD,
    FIELD(dim, NUMBER, 1, NULL, "the number of features; for taylor and grid, the most"),
    FIELD(order, NUMBER, 0, NULL, "taylor: the highest power"),
    FIELD(centre, FLAG, 0, NULL, "taylor: expand about the mean, even near the origin"),
    FIELD(step, NUMBER, DBL_MIN, NULL, "grid: the spacing (default: half a length)"),
    FIELD(low, NUMBER, -INFINITY, NULL, "grid: the first point (default: below the data)"),
    FIELD(high, NUMBER, -INFINITY, NULL, "grid: the last point (default: above the data)"),
    {0}};
/* clang-format on */

void mercer_features_options_init(FeatureOptions *options, size_t size) {
    options_initialise(options, size, &FEATURE_DEFAULTS);
}

const mercer_option *mercer_features_option_table(void) {
    return OPTION_TABLE;
}

static bool admits(int id, const mercer_kernel *kernel) {
    return !METHODS[id]->admits || METHODS[id]->admits(kernel->root);
}

static mercer_status refuse_kernel(mercer_context *context, const mercer_kernel *kernel, int id) {
    context_set_message(context, "%.300s has no %s feature map; the methods that apply are",
                        mercer_kernel_text(kernel),
                        id == MERCER_FEATURES_EXACT ? "finite exact" : NAMES[id]);
    const char *separator = "";
    for (int other = 0; METHODS[other]; other++) {
        if (admits(other, kernel)) {
            context_set_message(context, "%s%s %s", context->message, separator, NAMES[other]);
            separator = ",";
        }
    }
    return MERCER_INVALID_ARGUMENT;
}

static mercer_status check_whole(mercer_context *context, const char *name, double value) {
    if (isnan(value) || (value == floor(value) && value <= LARGEST_COUNT))
        return MERCER_OK;
    return FAIL(context, MERCER_INVALID_ARGUMENT, "%s is %g, but must be a whole number up to 2^53",
                name, value);
}

mercer_status method_choose(mercer_context *context, const mercer_kernel *kernel,
                            const FeatureOptions *options, const FeatureMethod **method) {
    const struct {
        const char *name;
        int group;
        bool given;
    } uses[] = {{"dim", TAKES_DIM, !isnan(options->dim)},
                {"order", TAKES_SERIES, !isnan(options->order)},
                {"centre", TAKES_SERIES, options->centre},
                {"step", TAKES_AXES, !isnan(options->step)},
                {"low", TAKES_AXES, !isnan(options->low)},
                {"high", TAKES_AXES, !isnan(options->high)},
                {"frequencies", TAKES_WAVES, options->frequencies || options->offsets},
                {"landmarks", TAKES_LANDMARKS, options->landmarks != NULL}};
    int id = (int)options->method;
    if (!admits(id, kernel))
        return refuse_kernel(context, kernel, id);
    *method = METHODS[id];
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++)
        if (uses[i].given && !((*method)->takes & uses[i].group))
            return FAIL(context, MERCER_INVALID_ARGUMENT, "the method '%s' takes no %s", NAMES[id],
                        uses[i].name);
    TRY(check_whole(context, "dim", options->dim));
    return check_whole(context, "order", options->order);
}
