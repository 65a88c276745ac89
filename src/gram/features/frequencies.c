#include "gram/features/frequencies.h"

#include "base/random.h"

#include <math.h>

/* A node of the kernel, ready to be drawn from. */
typedef struct Source {
    NodeKind kind;
    double variance;
    const Leaf *leaf; /* NULL for a sum or product */
    struct Source *children, *next;
} Source;

static bool lacks_spectrum(const KernelType *type) {
    bool distance = type->statistic == STATISTIC_SQUARED || type->statistic == STATISTIC_L1;
    return type != CONSTANT_TYPE && !(distance && type->embedding == EMBED_IDENTITY);
}

bool has_spectrum(const Node *root) {
    return node_count_leaves(root, lacks_spectrum) == 0;
}

double stationary_variance(const Node *node) {
    if (node_is_leaf(node))
        return node->term.type == CONSTANT_TYPE
                   ? parameter_number(&node->term.parameters[SLOT_A], 0)
                   : 1;
    double variance = node->kind == NODE_PRODUCT;
    for (const Node *child = node->children; child; child = child->next)
        variance = node->kind == NODE_SUM ? variance + stationary_variance(child)
                                          : variance * stationary_variance(child);
    return variance;
}

static mercer_status build(mercer_context *context, Arena *arena, const Node *node,
                           int64_t column_count, Source **source) {
    ALLOCATE(context, arena, *source, 1);
    **source = (Source){node->kind, .variance = stationary_variance(node)};
    if (node_is_leaf(node))
        return lower_leaf(context, arena, node, column_count, &(*source)->leaf);
    source = &(*source)->children;
    for (const Node *child = node->children; child; child = child->next, source = &(*source)->next)
        TRY(build(context, arena, child, column_count, source));
    return MERCER_OK;
}

/* Each profile of s = |e - e'|^2 / 2 is the mean of exp(-v s) over some distribution of v, so its
 * frequencies are normal with a random variance v. A Matern's has 2 nu degrees of freedom. */
static double draw_variance(Random *random, const Leaf *leaf) {
    switch (leaf->profile) {
    case PROFILE_MATERN12:
        return 0.5 / random_chi_square(random, 1);
    case PROFILE_MATERN32:
        return 0.5 / random_chi_square(random, 3);
    case PROFILE_MATERN52:
        return 0.5 / random_chi_square(random, 5);
    case PROFILE_RATIONAL:
        return random_gamma(random, leaf->a);
    default:
        return M_LN2;
    }
}

/* Draws for each coordinate, and carries the draw back to the columns. */
static void add_leaf_frequency(Random *random, const Leaf *leaf, double *frequency) {
    double deviation = sqrt(draw_variance(random, leaf));
    for (int64_t k = 0; k < leaf->depth; k++) {
        double w = leaf->statistic == STATISTIC_L1
                       ? M_LN2 * tan(M_PI * (random_uniform(random) - 0.5)) /* Cauchy */
                       : deviation * random_normal(random);
        if (leaf->scales)
            frequency[leaf_column(leaf, k)] += w * leaf_scale(leaf, k);
        for (int64_t j = 0; leaf->mixing && j < leaf->depth; j++)
            frequency[leaf_column(leaf, j)] += w * leaf->mixing[k * leaf->depth + j];
    }
}

/* A sum's distribution is a mixture of its terms', and a product's is the convolution. */
static void add_frequency(Random *random, const Source *source, double *frequency) {
    if (source->leaf)
        add_leaf_frequency(random, source->leaf, frequency);
    double mass = source->kind == NODE_SUM ? random_uniform(random) * source->variance : 0;
    for (const Source *child = source->children; child; child = child->next) {
        mass -= child->variance;
        if (source->kind == NODE_SUM && mass > 0 && child->next)
            continue;
        add_frequency(random, child, frequency);
        if (source->kind == NODE_SUM)
            return;
    }
}

mercer_status draw_waves(mercer_context *context, Arena *arena, const Node *root,
                         Matrix frequencies, double *offsets) {
    Source *source;
    Matrix frequency;
    TRY(build(context, arena, root, frequencies.rows, &source));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, frequencies.rows, 1, &frequency));
    for (int64_t j = 0; j < frequencies.columns; j++) {
        if (j % 2 == 0) {
            Random random = random_stream(context, RANDOM_FREQUENCIES, j / 2);
            offsets[j] = 2 * M_PI * random_uniform(&random);
            matrix_fill(frequency, 0);
            add_frequency(&random, source, frequency.data);
            TRY(progress_report(context, (double)j / (double)frequencies.columns));
        } else {
            offsets[j] = offsets[j - 1] - M_PI_2;
        }
        matrix_copy(frequency, matrix_columns(frequencies, j, 1));
    }
    return MERCER_OK;
}
