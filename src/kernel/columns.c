#include "kernel/columns.h"

#include "kernel/names.h"

#include <string.h>

static bool has_list(const Term *term, int64_t width) {
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (term->parameters[slot].width == width)
            return true;
    return false;
}

static bool is_stationary(const KernelType *type) {
    return type->statistic == STATISTIC_SQUARED || type->statistic == STATISTIC_L1;
}

static bool needs_constants(const Node *node, int64_t column_count) {
    for (const Node *child = node->children; child; child = child->next)
        if (needs_constants(child, column_count))
            return true;
    const Term *term = &node->term;
    if (!node_is_leaf(node) || term->type->statistic == STATISTIC_ONE)
        return false;
    return !is_stationary(term->type) || term->columns || has_list(term, column_count);
}

bool kernel_needs_constants(const mercer_kernel *kernel, int64_t column_count) {
    return needs_constants(kernel->root, column_count);
}

static bool varies(const KernelType *type) {
    return type->statistic != STATISTIC_ONE;
}

static bool has_origin(const KernelType *type) {
    return varies(type) && !is_stationary(type);
}

/* Whether all that depends on the origin is `linear` terms, times constants. */
static bool has_only_slopes(const Node *node) {
    if (node_count_leaves(node, has_origin) == 0)
        return true;
    if (node_is_leaf(node))
        return strcmp(node->term.type->name, "linear") == 0;
    int factors = 0;
    for (const Node *child = node->children; child; child = child->next) {
        if (!has_only_slopes(child))
            return false;
        factors += node_count_leaves(child, varies) > 0;
    }
    return node->kind == NODE_SUM || factors == 1;
}

bool kernel_origin_is_an_intercept(const mercer_kernel *kernel) {
    return node_count_leaves(kernel->root, has_origin) > 0 && has_only_slopes(kernel->root);
}

static bool states_units(const Node *node) {
    for (const Node *child = node->children; child; child = child->next)
        if (states_units(child))
            return true;
    for (int slot = 0; node_is_leaf(node) && slot < SLOT_COUNT; slot++)
        if (varies(node->term.type) && node->term.parameters[slot].type)
            return true;
    return false;
}

bool kernel_states_no_units(const mercer_kernel *kernel) {
    return !states_units(kernel->root);
}

static mercer_status name_columns(mercer_context *context, Arena *arena, const char *const *names,
                                  int64_t count, Term *term) {
    Column *columns;
    int64_t width = term_width(term, count);
    ALLOCATE(context, arena, columns, width);
    for (int64_t j = 0; j < width; j++) {
        columns[j] = (Column){names[term_column(term, j)], term_column(term, j)};
        TRY(text_detach(context, arena, &columns[j].name));
    }
    term->columns = columns;
    term->column_count = width;
    return MERCER_OK;
}

typedef struct Changer {
    const mercer_kernel *original;
    const ColumnChange *change;
    mercer_context *context;
    Arena *arena; /* the new kernel's */
    NameIndex old_names;
} Changer;

/* The old column that the term reads j-th, or UNKNOWN_COLUMN for a name that may be a new one. */
static int64_t old_column(Changer *changer, const Term *term, int64_t j) {
    if (!term->columns || !term->columns[j].name)
        return term_column(term, j);
    Column column = term->columns[j];
    bool found = changer->old_names.names && names_find(changer->context, changer->arena,
                                                        &changer->old_names, &column) == MERCER_OK;
    return found ? column.index : UNKNOWN_COLUMN;
}

static mercer_status repeat_values(Changer *changer, const Term *term, const int64_t *sources,
                                   Parameter *parameter) {
    if (!parameter->width)
        return MERCER_OK;
    const Value *given = parameter->values;
    bool same = parameter->width == term->column_count;
    for (int64_t k = 0; same && k < term->column_count; k++)
        same = sources[k] == k;
    if (same)
        return MERCER_OK;
    if (parameter_type_is_matrix(parameter->type))
        return FAIL(changer->context, MERCER_INVALID_ARGUMENT,
                    "%s of %s is a matrix, so it cannot read a column of text",
                    parameter->type->name, term->type->name);
    parameter->width = parameter->count = term->column_count;
    ALLOCATE(changer->context, changer->arena, parameter->values, parameter->count);
    for (int64_t k = 0; k < parameter->count; k++)
        parameter->values[k] = given[sources[k]];
    return MERCER_OK;
}

static mercer_status change_choice(Changer *changer, Term *term) {
    const ColumnChange *change = changer->change;
    int64_t width = term_width(term, change->old_count), count = 0, *olds, *sources;
    ALLOCATE(changer->context, changer->arena, olds, width);
    for (int64_t j = 0; j < width; j++) {
        int64_t old = olds[j] = old_column(changer, term, j);
        if (old >= change->old_count)
            return FAIL(changer->context, MERCER_INVALID_ARGUMENT,
                        "%s reads column %" PRId64 ", but the data's columns are 0 to %" PRId64,
                        term->type->name, old, change->old_count - 1);
        if (old != UNKNOWN_COLUMN && term->columns && change->widths[old] == 0)
            return FAIL(changer->context, MERCER_INVALID_ARGUMENT,
                        "%s reads column %" PRId64 " (counting from 0), which is left out: its "
                        "texts hardly repeat, or never change",
                        term->type->name, old);
        count += old == UNKNOWN_COLUMN ? 1 : change->widths[old];
    }
    const Column *given = term->columns;
    ALLOCATE(changer->context, changer->arena, term->columns, count);
    ALLOCATE(changer->context, changer->arena, sources, count);
    term->column_count = count;
    for (int64_t j = 0, k = 0; j < width; j++) {
        bool kept = given && olds[j] == UNKNOWN_COLUMN;
        for (int64_t part = 0; part < (kept ? 1 : change->widths[olds[j]]); part++, k++) {
            int64_t index = kept ? UNKNOWN_COLUMN : change->firsts[olds[j]] + part;
            term->columns[k] = (Column){kept ? given[j].name : change->new_names[index], index};
            TRY(text_detach(changer->context, changer->arena, &term->columns[k].name));
            sources[k] = j;
        }
    }
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        TRY(repeat_values(changer, term, sources, &term->parameters[slot]));
    return MERCER_OK;
}

static mercer_status change_node(Changer *changer, Node *node) {
    for (Node *child = node->children; child; child = child->next)
        TRY(change_node(changer, child));
    const ColumnChange *change = changer->change;
    Term *term = &node->term;
    if (!node_is_leaf(node) || !kernel_type_reads_columns(term->type))
        return MERCER_OK;
    if (term->columns || has_list(term, change->old_count))
        return change_choice(changer, term);
    /* With as many new columns as old, only names can tell which of them a printed list is for. */
    return change->old_count == change->new_count
               ? name_columns(changer->context, changer->arena, change->new_names,
                              change->new_count, term)
               : MERCER_OK;
}

static mercer_status build_changed(mercer_context *context, const void *source,
                                   mercer_kernel *kernel) {
    Changer changer = *(const Changer *)source;
    changer.arena = &kernel->arena;
    TRY(node_copy(context, &kernel->arena, changer.original->root, &kernel->root));
    return change_node(&changer, kernel->root);
}

mercer_status kernel_change_columns(mercer_context *context, Arena *arena,
                                    const mercer_kernel *kernel, const ColumnChange *change,
                                    const mercer_kernel **changed) {
    Changer changer = {kernel, change, context,
                       .old_names = {.names = change->old_names, .count = change->old_count}};
    return kernel_create_in(context, arena, build_changed, &changer, changed);
}

typedef struct Stretch {
    const mercer_kernel *original;
    const double *factors;
    const char *const *names;
    int64_t count;
} Stretch;

static mercer_status stretch_node(mercer_context *context, Arena *arena, const Stretch *stretch,
                                  Node *node) {
    for (Node *child = node->children; child; child = child->next)
        TRY(stretch_node(context, arena, stretch, child));
    Term *term = &node->term;
    if (!node_is_leaf(node) || !kernel_type_reads_columns(term->type))
        return MERCER_OK;
    Parameter *lengths = &term->parameters[SLOT_TRANSFORM];
    int64_t width = term_width(term, stretch->count);
    bool alike = true;
    Value *values;
    ALLOCATE(context, arena, values, width);
    for (int64_t j = 0; j < width; j++) {
        values[j].number = parameter_number(lengths, j) * stretch->factors[term_column(term, j)];
        alike &= values[j].number == values->number;
    }
    *lengths = (Parameter){lengths->type, values, alike ? 1 : width, alike ? 0 : width};
    return stretch->names ? name_columns(context, arena, stretch->names, stretch->count, term)
                          : MERCER_OK;
}

static mercer_status build_stretched(mercer_context *context, const void *source,
                                     mercer_kernel *kernel) {
    const Stretch *stretch = source;
    TRY(node_copy(context, &kernel->arena, stretch->original->root, &kernel->root));
    return stretch_node(context, &kernel->arena, stretch, kernel->root);
}

mercer_status kernel_stretch(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                             const double *factors, const char *const *names, int64_t count,
                             const mercer_kernel **stretched) {
    return kernel_create_in(context, arena, build_stretched,
                            &(Stretch){kernel, factors, names, count}, stretched);
}
