/* The exact map of a kernel of finite rank. Each term is (a x . z + b)^degree in its coordinates, a
 * sum's features are its terms' side by side, and a product's are all products of its factors'. */
#include "gram/features/method.h"
#include "gram/features/monomials.h"
#include "gram/features/rows.h"
#include "kernel/coordinates.h"
#include "kernel/gradient.h"

#include <string.h>

typedef struct Part {
    NodeKind kind;
    int64_t dimension, scratch_count;
    struct Part *children, *next;
    const Leaf *leaf; /* NULL for a sum or product */
    Monomials monomials;
    double a, b;
} Part;

static bool has_infinite_rank(const KernelType *type) {
    return !type->mercer || (type->statistic != STATISTIC_DOT && type->statistic != STATISTIC_ONE);
}

static bool admits(const Node *root) {
    return node_count_leaves(root, has_infinite_rank) == 0;
}

bool kernel_has_finite_rank(const mercer_kernel *kernel) {
    return admits(kernel->root);
}

static Part describe_term(const Term *term, int64_t column_count) {
    Part part = {.monomials = {term_width(term, column_count), 1, 1, NULL, NULL}, .a = 1};
    if (term->type->statistic == STATISTIC_ONE) {
        part.monomials = (Monomials){0};
    } else if (term->type->profile == PROFILE_WHOLE_POWER) {
        part.b = parameter_number(&term->parameters[SLOT_B], 0);
        part.monomials.degree = (int64_t)parameter_number(&term->parameters[SLOT_C], 0);
        part.monomials.lowest = part.b > 0 ? 0 : part.monomials.degree;
    } else if (term->mixing) {
        part.monomials.width = factor_rank(term->mixing, part.monomials.width);
    }
    if (term->parameters[SLOT_A].type)
        part.a = parameter_number(&term->parameters[SLOT_A], 0);
    part.dimension = monomials_count(&part.monomials);
    return part;
}

static int64_t count_features(const Node *node, int64_t column_count) {
    if (node_is_leaf(node))
        return describe_term(&node->term, column_count).dimension;
    int64_t count = node->kind == NODE_PRODUCT;
    for (const Node *child = node->children; child; child = child->next)
        count = (node->kind == NODE_SUM ? saturating_sum : saturating_product)(
            count, count_features(child, column_count));
    return count;
}

int64_t exact_dimension(const mercer_kernel *kernel, int64_t column_count) {
    return count_features(kernel->root, column_count);
}

static mercer_status build(mercer_context *context, Arena *arena, const Node *node,
                           int64_t column_count, Part *part) {
    if (node_is_leaf(node)) {
        *part = describe_term(&node->term, column_count);
        TRY(lower_leaf(context, arena, node, column_count, &part->leaf));
        int64_t all_degrees = monomials_scratch_count(&part->monomials);
        part->scratch_count = saturating_sum(2 * part->leaf->depth, all_degrees);
        return feature_check_memory(context, part->dimension, 2 * (all_degrees / part->dimension));
    }
    *part = (Part){node->kind, .dimension = count_features(node, column_count)};
    Part **last = &part->children;
    for (const Node *child = node->children; child; child = child->next) {
        ALLOCATE(context, arena, *last, 1);
        TRY(build(context, arena, child, column_count, *last));
        int64_t held = node->kind == NODE_PRODUCT ? (*last)->dimension : 0;
        part->scratch_count = max_int64(part->scratch_count, held + (*last)->scratch_count);
        last = &(*last)->next;
    }
    return MERCER_OK;
}

/* The binomial theorem: c_t = C(degree, t) a^t b^(degree - t). A constant is c_0 = a. */
static mercer_status weigh_term(mercer_context *context, Arena *arena, Part *part) {
    int64_t degree = part->monomials.degree;
    Wide *c;
    ALLOCATE(context, arena, c, degree + 1);
    c[degree] = WIDE_ONE;
    for (int64_t t = 0; t < max_int64(degree, 1); t++)
        c[degree] = wide_scaled(c[degree], part->a, 1);
    for (int64_t t = degree; t > part->monomials.lowest; t--)
        c[t - 1] =
            wide_scaled(wide_scaled(c[t], (double)t, (double)(degree - t + 1)), part->b, part->a);
    return monomials_weigh(context, arena, c, &part->monomials);
}

/* Weights take as much memory as a row of features, so a map holds them only while it is in use. */
static mercer_status copy_with_weights(mercer_context *context, Arena *arena, const Part *part,
                                       Part **copy) {
    ALLOCATE(context, arena, *copy, 1);
    **copy = *part;
    if (part->leaf)
        return weigh_term(context, arena, *copy);
    Part **last = &(*copy)->children;
    for (const Part *child = part->children; child; child = child->next, last = &(*last)->next)
        TRY(copy_with_weights(context, arena, child, last));
    return MERCER_OK;
}

static void compute(const void *self, Matrix x, int64_t row, double *scratch, double *features) {
    const Part *part = self;
    if (part->leaf) {
        double *coordinates = scratch + part->leaf->depth;
        leaf_embed(part->leaf, x, row, scratch);
        leaf_transform(part->leaf, scratch, coordinates);
        monomials_compute(&part->monomials, coordinates, WIDE_ONE, coordinates + part->leaf->depth,
                          features);
        return;
    }
    int64_t count = 0;
    for (const Part *child = part->children; child; child = child->next) {
        if (part->kind == NODE_SUM || count == 0) {
            compute(child, x, row, scratch, features + count);
            count += child->dimension;
        } else {
            compute(child, x, row, scratch + child->dimension, scratch);
            multiply_out(features, count, scratch, child->dimension);
            count *= child->dimension;
        }
    }
}

static mercer_status apply(mercer_context *context, Arena *arena, const FeatureMap *map, Matrix x,
                           Matrix out) {
    const Part *root = map->self;
    Part *weighted = NULL;
    TRY(copy_with_weights(context, arena, root, &weighted));
    return map_rows(context, arena, &(RowMap){weighted, root->scratch_count, compute}, x, out);
}

typedef struct PullBack {
    mercer_context *context;
    Arena *arena;
    Matrix x, gradient;
} PullBack;

static mercer_status pull_back(const PullBack *p, const Part *part, Matrix pulls);

static mercer_status pull_back_term(const PullBack *p, const Part *part, Matrix pulls) {
    int64_t depth = part->leaf->depth;
    Matrix slopes;
    double *scratch;
    if (depth == 0)
        return MERCER_OK;
    TRY(matrix_allocate(p->context, p->arena, MERCER_FLOAT64, p->x.rows, depth, &slopes));
    ALLOCATE(p->context, p->arena, scratch, 2 * part->scratch_count);
    matrix_fill(slopes, 0);
    for (int64_t i = 0; i < p->x.rows; i++) {
        leaf_embed(part->leaf, p->x, i, scratch);
        leaf_transform(part->leaf, scratch, scratch + depth);
        monomials_pull_back(&part->monomials, scratch + depth, matrix_rows(pulls, i, 1),
                            scratch + 2 * depth, matrix_address(slopes, i, 0));
    }
    return leaf_add_input_gradient(p->context, part->leaf, p->x, slopes, p->gradient);
}

/* The product's first factor and the rest each weigh the other's pulls. */
static mercer_status pull_back_product(const PullBack *p, const Part *part, Matrix pulls) {
    const Part *first = part->children;
    if (!first->next)
        return pull_back(p, first, pulls);
    Part rest = {NODE_PRODUCT, part->dimension / first->dimension, part->scratch_count,
                 .children = first->next};
    const Part *sides[] = {first, &rest};
    Matrix values[2], shares[2];
    for (int k = 0; k < 2; k++) {
        int64_t width = sides[k]->dimension;
        TRY(matrix_allocate(p->context, p->arena, MERCER_FLOAT64, p->x.rows, width, &values[k]));
        TRY(matrix_allocate(p->context, p->arena, MERCER_FLOAT64, p->x.rows, width, &shares[k]));
        TRY(map_rows(p->context, p->arena, &(RowMap){sides[k], part->scratch_count, compute}, p->x,
                     values[k]));
        matrix_fill(shares[k], 0);
    }
    for (int64_t i = 0; i < p->x.rows; i++) {
        double *left = matrix_address(shares[0], i, 0), *right = matrix_address(shares[1], i, 0);
        for (int64_t k = 0; k < part->dimension; k++) {
            int64_t a = k / rest.dimension, b = k % rest.dimension;
            left[a] += matrix_get(pulls, i, k) * matrix_get(values[1], i, b);
            right[b] += matrix_get(pulls, i, k) * matrix_get(values[0], i, a);
        }
    }
    TRY(pull_back(p, first, shares[0]));
    return pull_back(p, &rest, shares[1]);
}

static mercer_status pull_back(const PullBack *p, const Part *part, Matrix pulls) {
    if (part->leaf)
        return pull_back_term(p, part, pulls);
    if (part->kind == NODE_PRODUCT)
        return pull_back_product(p, part, pulls);
    int64_t first = 0;
    for (const Part *child = part->children; child; first += child->dimension, child = child->next)
        TRY(pull_back(p, child, matrix_columns(pulls, first, child->dimension)));
    return MERCER_OK;
}

mercer_status exact_add_gradient(mercer_context *context, const FeatureMap *exact, Matrix x,
                                 Matrix pulls, Matrix gradient) {
    Arena arena = {0};
    Part *root = NULL;
    mercer_status status = copy_with_weights(context, &arena, exact->self, &root);
    if (status == MERCER_OK)
        status = pull_back(&(PullBack){context, &arena, x, gradient}, root, pulls);
    return arena_finish(&arena, status);
}

static mercer_status name_part(NameList *list, const Part *part);

/* Multiplies the names from `first` on by those of the factor, in multiply_out's order. */
static mercer_status name_products(NameList *list, int64_t first, const Part *factor) {
    NameList right = {list->context, list->arena, .columns = list->columns};
    ALLOCATE(list->context, list->arena, right.names, factor->dimension);
    TRY(name_part(&right, factor));
    const char **names = list->names + first;
    for (int64_t i = list->count - first - 1; i >= 0; i--) {
        const char *left = names[i];
        for (int64_t j = 0; j < right.count; j++) {
            const char **name = &names[i * right.count + j];
            *name = strcmp(left, CONSTANT_NAME) == 0 ? right.names[j] : left;
            if (strcmp(left, CONSTANT_NAME) != 0 && strcmp(right.names[j], CONSTANT_NAME) != 0)
                TRY(name_format(list, name, "%s*%s", left, right.names[j]));
        }
    }
    list->count = first + (list->count - first) * right.count;
    return MERCER_OK;
}

static mercer_status name_part(NameList *list, const Part *part) {
    if (part->leaf) {
        const char **variables;
        TRY(name_coordinates(list, part->leaf, &variables));
        return monomials_name(list, &part->monomials, variables);
    }
    int64_t first = list->count;
    for (const Part *child = part->children; child; child = child->next)
        TRY(part->kind == NODE_SUM || child == part->children ? name_part(list, child)
                                                              : name_products(list, first, child));
    return MERCER_OK;
}

static mercer_status name(NameList *list, const FeatureMap *map) {
    const Part *root = map->self;
    TRY(name_part(list, root));
    return root->leaf ? MERCER_OK : number_repeats(list);
}

mercer_status feature_map_exact(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                                int64_t column_count, FeatureMap *map) {
    const FeatureMethod *method;
    TRY(method_choose(context, kernel, &FEATURE_DEFAULTS, &method));
    Part *root;
    ALLOCATE(context, arena, root, 1);
    *map = (FeatureMap){exact_dimension(kernel, column_count), root, apply, name, NULL};
    TRY(feature_check_memory(context, map->dimension, 1));
    return build(context, arena, kernel->root, column_count, root);
}

static mercer_status open_exact(mercer_context *context, const MapSource *source, FeatureMap *map) {
    return feature_map_exact(context, &source->state->arena, source->kernel, source->column_count,
                             map);
}

const FeatureMethod EXACT_METHOD = {.admits = admits, .open = open_exact};
