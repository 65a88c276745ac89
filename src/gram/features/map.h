/* A feature map, as models use it. Fitting writes the map to a State and opens it as a load does.
 * Its entries are "method", "dimension" and those of the method, so a model can keep a map beside
 * its own. The kernel is the model's to save. */
#ifndef MERCER_GRAM_FEATURES_MAP_H
#define MERCER_GRAM_FEATURES_MAP_H

#include "base/state.h"
#include "kernel/kernel.h"

#include <mercer/features.h>

typedef mercer_features_options FeatureOptions;
typedef struct NameList NameList;

typedef struct FeatureMap {
    int64_t dimension;
    const void *self;

    /* The arena is released afterwards. x is finite and has rows; both matrices are on the host, in
     * any layout and precision. Reports progress over the current span. */
    mercer_status (*apply)(mercer_context *context, Arena *arena, const struct FeatureMap *map,
                           Matrix x, Matrix out);

    /* Adds each feature's name to the list. If NULL, the names are the stem and a number. */
    mercer_status (*name)(NameList *list, const struct FeatureMap *map);
    const char *stem;
} FeatureMap;

extern const FeatureOptions FEATURE_DEFAULTS; /* the exact map */

/* Whether the kernel, resolved or not, has an exact map. */
bool kernel_has_finite_rank(const mercer_kernel *kernel);

/* The dimension of that map for a resolved kernel, or INT64_MAX if it is at least that. */
int64_t exact_dimension(const mercer_kernel *kernel, int64_t column_count);

/* For a resolved kernel, and options that options_accept has checked. The map lives in the state's
 * arena, and the kernel must live as long. */
mercer_status feature_map_fit(mercer_context *context, State *state, const mercer_kernel *kernel,
                              const KernelData *data, const FeatureOptions *options,
                              FeatureMap *map);
mercer_status feature_map_open(mercer_context *context, State *state, const mercer_kernel *kernel,
                               int64_t column_count, FeatureMap *map);

/* The exact map, which needs no state. It lives in the arena. */
mercer_status feature_map_exact(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                                int64_t column_count, FeatureMap *map);

/* Adds to `gradient`, which is shaped like x, the derivative of pulls . features, row by row. */
mercer_status exact_add_gradient(mercer_context *context, const FeatureMap *exact, Matrix x,
                                 Matrix pulls, Matrix gradient);

/* All monomials of total degree from `lowest` to `degree`, unweighted: 1, a, b, a^2, a*b, b^2. */
mercer_status feature_map_monomials(mercer_context *context, Arena *arena, int64_t column_count,
                                    int64_t lowest, int64_t degree, FeatureMap *map);

/* out (m x dimension) = the features of x (m x d). Each call costs about two rows besides. */
mercer_status feature_map_apply(mercer_context *context, const FeatureMap *map, Matrix x,
                                Matrix out);

/* The names, in the arena. NULL column names stand for x0, x1 and so on. */
mercer_status feature_map_names(mercer_context *context, Arena *arena, const FeatureMap *map,
                                const char *const *column_names, int64_t column_count,
                                const char ***names);

/* Fails, giving the dimension, unless this many rows of features fit in memory. */
mercer_status feature_check_memory(mercer_context *context, int64_t dimension, int64_t rows);

#endif
