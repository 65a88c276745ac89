/* Making, combining and destroying kernels. */
#include "kernel/kernel.h"

#include "kernel/tree.h"

#include <stdlib.h>

static bool is_precomputed(const KernelType *type) {
    return type->statistic == STATISTIC_STORED;
}

static bool is_callback(const KernelType *type) {
    return type->statistic == STATISTIC_CALLBACK;
}

bool kernel_is_precomputed(const mercer_kernel *kernel) {
    return node_count_leaves(kernel->root, is_precomputed) > 0;
}

bool mercer_kernel_is_precomputed(const mercer_kernel *kernel) {
    return kernel && kernel_is_precomputed(kernel);
}

bool kernel_has_callback(const mercer_kernel *kernel) {
    return node_count_leaves(kernel->root, is_callback) > 0;
}

static bool is_doubtful(const KernelType *type) {
    return !type->mercer;
}

bool kernel_is_known_mercer(const mercer_kernel *kernel) {
    return node_count_leaves(kernel->root, is_doubtful) == 0;
}

static int64_t least_columns(const Node *node) {
    int64_t least = 1;
    for (const Node *child = node->children; child; child = child->next)
        least = max_int64(least, least_columns(child));
    for (int64_t j = 0; j < node->term.column_count; j++)
        least = max_int64(least, node->term.columns[j].index + 1);
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        least = max_int64(least, node->term.parameters[slot].width);
    return least;
}

int64_t kernel_least_columns(const mercer_kernel *kernel) {
    return least_columns(kernel->root);
}

static mercer_status finish(mercer_context *context, mercer_kernel *kernel) {
    if (node_count_leaves(kernel->root, NULL) > MAX_TERMS)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "a kernel may have at most %d terms",
                    MAX_TERMS);
    if (kernel_is_precomputed(kernel) && node_count_leaves(kernel->root, kernel_type_reads_columns))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "precomputed takes the data as kernel values, so it cannot be combined with a "
                    "kernel that reads columns");
    return kernel->text ? MERCER_OK
                        : node_print(context, &kernel->arena, kernel->root, &kernel->text);
}

mercer_status kernel_create(mercer_context *context, KernelBuilder build, const void *source,
                            mercer_kernel **kernel) {
    *kernel = NULL;
    mercer_kernel *made = calloc(1, sizeof *made);
    if (!made)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    mercer_status status = build(context, source, made);
    if (status == MERCER_OK)
        status = finish(context, made);
    if (status == MERCER_OK)
        *kernel = made;
    else
        mercer_kernel_destroy(made);
    return status;
}

static void release_kernel(void *kernel) {
    mercer_kernel_destroy(kernel);
}

mercer_status kernel_create_in(mercer_context *context, Arena *arena, KernelBuilder build,
                               const void *source, const mercer_kernel **kernel) {
    mercer_kernel *made = NULL;
    TRY(kernel_create(context, build, source, &made));
    TRY(arena_adopt(context, arena, made, release_kernel));
    *kernel = made;
    return MERCER_OK;
}

void mercer_kernel_destroy(mercer_kernel *kernel) {
    if (kernel)
        arena_release(&kernel->arena);
    free(kernel);
}

const char *mercer_kernel_text(const mercer_kernel *kernel) {
    return kernel ? kernel->text : "";
}

static mercer_status build_copy(mercer_context *context, const void *node, mercer_kernel *kernel) {
    return node_copy(context, &kernel->arena, node, &kernel->root);
}

mercer_status mercer_kernel_from_callback(mercer_context *context, mercer_kernel_callback callback,
                                          void *user, mercer_kernel **kernel) {
    REQUIRE(context, kernel);
    REQUIRE(context, callback);
    Node node = {NODE_TERM, .term = {&CALLBACK_TYPE, .callback = callback, .user = user}};
    return kernel_create(context, build_copy, &node, kernel);
}

typedef struct Combination {
    NodeKind kind;
    const mercer_kernel *a, *b;
} Combination;

static mercer_status build_combination(mercer_context *context, const void *source,
                                       mercer_kernel *kernel) {
    const Combination *combination = source;
    const mercer_kernel *a = combination->a;
    const mercer_kernel *b = combination->b;
    REQUIRE(context, a);
    REQUIRE(context, b);
    Node *right = NULL;
    TRY(node_copy(context, &kernel->arena, a->root, &kernel->root));
    TRY(node_copy(context, &kernel->arena, b->root, &right));
    return node_join(context, &kernel->arena, combination->kind, &kernel->root, right);
}

mercer_status mercer_kernel_add(mercer_context *context, const mercer_kernel *a,
                                const mercer_kernel *b, mercer_kernel **sum) {
    REQUIRE(context, sum);
    return kernel_create(context, build_combination, &(Combination){NODE_SUM, a, b}, sum);
}

mercer_status mercer_kernel_multiply(mercer_context *context, const mercer_kernel *a,
                                     const mercer_kernel *b, mercer_kernel **product) {
    REQUIRE(context, product);
    return kernel_create(context, build_combination, &(Combination){NODE_PRODUCT, a, b}, product);
}
