#include "model/auto/shapes.h"

#include "kernel/tree.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_SEPARATE_LEVELS = 4,
    MOST_FACTORS = 32
};

static const char *const NAMES[] = {"", "rbf", "matern52", "matern32", "matern12"};

Family family_of(const mercer_kernel *kernel) {
    const char *text = mercer_kernel_text(kernel);
    for (Family family = FAMILY_RBF; family < FAMILY_END; family++)
        if (strcmp(text, NAMES[family]) == 0)
            return family;
    return strcmp(text, "laplace_l2") == 0 ? FAMILY_MATERN12 : FAMILY_NONE;
}

typedef struct Recipe {
    const Encoding *map;
    Shape shape;
} Recipe;

/* Multiplies *product, which may be NULL, by a term on these features, or on all for none. */
static mercer_status add_factor(mercer_context *context, Arena *arena, Family family, bool ard,
                                Column *features, int64_t count, Node **product) {
    const KernelType *type = KERNEL_TYPES;
    while (strcmp(type->name, NAMES[family]) != 0)
        type++;
    Node *node;
    ALLOCATE(context, arena, node, 1);
    *node = (Node){NODE_TERM, .term = {type, features, count, .ard = ard}};
    if (*product)
        return node_join(context, arena, NODE_PRODUCT, product, node);
    *product = node;
    return MERCER_OK;
}

/* The indicators of a column with many levels share one length, in a factor of their own: it sets
 * how alike two different levels are. */
static mercer_status build_summand(mercer_context *context, Arena *arena, const Recipe *recipe,
                                   Family family, Node **summand) {
    const Encoding *map = recipe->map;
    Column *separate, *shared;
    ALLOCATE(context, arena, separate, map->feature_count);
    ALLOCATE(context, arena, shared, map->feature_count);
    int64_t count = 0, factors = 0;
    Node *levels = NULL;
    for (int64_t j = 0; recipe->shape.per_column && j < map->column_count; j++) {
        int64_t width = encoding_width(map, j), first = map->starts[j];
        bool shares = width > MOST_SEPARATE_LEVELS && factors++ < MOST_FACTORS;
        for (int64_t k = first; k < first + width; k++)
            *(shares ? &shared[k] : &separate[count++]) = (Column){.index = k};
        if (shares)
            TRY(add_factor(context, arena, FAMILY_RBF, false, shared + first, width, &levels));
    }
    *summand = levels;
    if (!levels)
        return add_factor(context, arena, family, recipe->shape.per_column, NULL, 0, summand);
    return count ? add_factor(context, arena, family, true, separate, count, summand) : MERCER_OK;
}

static mercer_status build(mercer_context *context, const void *source, mercer_kernel *kernel) {
    const Recipe *recipe = source;
    Node *second;
    TRY(build_summand(context, &kernel->arena, recipe, recipe->shape.first, &kernel->root));
    if (!recipe->shape.second)
        return MERCER_OK;
    TRY(build_summand(context, &kernel->arena, recipe, recipe->shape.second, &second));
    return node_join(context, &kernel->arena, NODE_SUM, &kernel->root, second);
}

mercer_status shape_kernel(mercer_context *context, Arena *arena, const Encoding *map, Shape shape,
                           const mercer_kernel **kernel) {
    return kernel_create_in(context, arena, build, &(Recipe){map, shape}, kernel);
}

void shape_describe(Shape shape, char description[DESCRIPTION_CAPACITY]) {
    (void)snprintf(description, DESCRIPTION_CAPACITY, "%s%s%s, %swith %s", NAMES[shape.first],
                   shape.second ? " + " : "", NAMES[shape.second], shape.second ? "each " : "",
                   shape.per_column ? "a length for each column" : "one length for all columns");
}
