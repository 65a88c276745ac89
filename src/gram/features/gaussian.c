#include "gram/features/gaussian.h"

#include "gram/features/frequencies.h"
#include "kernel/coordinates.h"

#include <math.h>

/* The leaf's coordinates are scaled for a power of 2, not of e. */
static const double ROOT_LN2 = 0.83255461115769775635;

static bool is_gaussian_type(const KernelType *type) {
    return type->embedding == EMBED_IDENTITY && type->statistic == STATISTIC_SQUARED &&
           type->profile == PROFILE_HALVING;
}

static bool has_sum(const Node *node) {
    for (const Node *child = node->children; child; child = child->next)
        if (has_sum(child))
            return true;
    return node->kind == NODE_SUM;
}

static bool is_not_constant(const KernelType *type) {
    return type != CONSTANT_TYPE;
}

bool is_gaussian(const Node *root) {
    return !has_sum(root) && node_count_leaves(root, is_not_constant) == 1 &&
           node_count_leaves(root, is_gaussian_type) == 1;
}

Gaussian gaussian_of(const MapSource *source) {
    const Leaf *leaf = source->program->leaves;
    while (leaf->statistic != STATISTIC_SQUARED)
        leaf++;
    return (Gaussian){leaf, source->centre.data, sqrt(stationary_variance(source->kernel->root))};
}

void gaussian_whiten(const Gaussian *gaussian, Matrix x, int64_t row, double *u) {
    const Leaf *leaf = gaussian->leaf;
    double *centred = u + leaf->depth;
    leaf_embed(leaf, x, row, centred);
    for (int64_t j = 0; j < leaf->depth; j++)
        centred[j] = (centred[j] - gaussian->centre[leaf_column(leaf, j)]) * ROOT_LN2;
    leaf_transform(leaf, centred, u);
}

double gaussian_lengths(const Gaussian *gaussian, int64_t j, double distance) {
    return distance * ROOT_LN2 * leaf_scale(gaussian->leaf, j);
}
