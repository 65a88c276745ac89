#include "kernel/tree.h"

#include <string.h>

/* Points a member, unless it is NULL, at its own copy of the `count` items that it points at. */
#define DETACH(context, arena, member, count)                                                      \
    do {                                                                                           \
        const void *shared = (member);                                                             \
        if (shared) {                                                                              \
            void *own = arena_allocate(context, arena, count, sizeof *(member));                   \
            if (!own)                                                                              \
                return MERCER_OUT_OF_MEMORY;                                                       \
            (member) = memcpy(own, shared, (size_t)(count) * sizeof *(member));                    \
        }                                                                                          \
    } while (0)

mercer_status text_detach(mercer_context *context, Arena *arena, const char **text) {
    DETACH(context, arena, *text, (int64_t)strlen(*text) + 1);
    return MERCER_OK;
}

static mercer_status detach_term(mercer_context *context, Arena *arena, Term *term) {
    DETACH(context, arena, term->columns, term->column_count);
    for (int64_t j = 0; term->columns && j < term->column_count; j++)
        TRY(text_detach(context, arena, &term->columns[j].name));
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        DETACH(context, arena, term->parameters[slot].values, term->parameters[slot].count);
    DETACH(context, arena, term->mixing, term->parameters[SLOT_TRANSFORM].count);
    return MERCER_OK;
}

mercer_status node_copy(mercer_context *context, Arena *arena, const Node *node, Node **copy) {
    ALLOCATE(context, arena, *copy, 1);
    **copy = (Node){.kind = node->kind, .label = node->label, .term = node->term};
    TRY(text_detach(context, arena, &(*copy)->label));
    TRY(detach_term(context, arena, &(*copy)->term));
    Node **end = &(*copy)->children;
    for (const Node *child = node->children; child; child = child->next, end = &(*end)->next)
        TRY(node_copy(context, arena, child, end));
    return MERCER_OK;
}

/* A sum within a sum needs no node of its own, unless it has a label to keep. */
static bool merges_into(const Node *node, NodeKind kind) {
    return node->kind == kind && !node->label;
}

mercer_status node_join(mercer_context *context, Arena *arena, NodeKind kind, Node **left,
                        Node *right) {
    if (!merges_into(*left, kind)) {
        Node *first = *left;
        ALLOCATE(context, arena, *left, 1);
        **left = (Node){.kind = kind, .children = first};
    }
    Node **end = &(*left)->children;
    while (*end)
        end = &(*end)->next;
    *end = merges_into(right, kind) ? right->children : right;
    return MERCER_OK;
}

int node_count_leaves(const Node *node, bool (*test)(const KernelType *type)) {
    int count = node_is_leaf(node) && (!test || test(node->term.type));
    for (const Node *child = node->children; child; child = child->next)
        count += node_count_leaves(child, test);
    return count;
}

mercer_status term_check_width(mercer_context *context, const Term *term, int64_t available) {
    const char *name = term->type->name;
    if (available == 0 && kernel_type_reads_columns(term->type))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s needs data with at least 1 column", name);
    for (int64_t j = 0; j < term->column_count; j++)
        if (term->columns[j].index < 0 || term->columns[j].index >= available)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "%s reads column %" PRId64 ", but the data's columns are 0 to %" PRId64,
                        name, term->columns[j].index, available - 1);
    int64_t width = term_width(term, available);
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        const Parameter *parameter = &term->parameters[slot];
        if (parameter->width && parameter->width != width)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "%s of %s is written for %" PRId64 " column%s, but %s reads %" PRId64,
                        parameter->type->name, name, parameter->width,
                        parameter->width == 1 ? "" : "s", name, width);
    }
    return MERCER_OK;
}
