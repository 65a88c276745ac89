/* Settling what an expression leaves open, on a copy of its tree. */
#include "kernel/names.h"
#include "kernel/scanner.h"
#include "kernel/start.h"

#include <math.h>
#include <string.h>

typedef struct Resolver {
    mercer_context *context;
    Arena *arena; /* the new kernel's */
    Arena scratch;
    NameIndex names;
    Survey survey;
    bool text_changed;
} Resolver;

static mercer_status resolve_columns(Resolver *resolver, Term *term) {
    for (int64_t j = 0; j < term->column_count; j++) {
        Column *column = &term->columns[j];
        if (column->name && resolver->names.names)
            TRY(names_find(resolver->context, &resolver->scratch, &resolver->names, column));
        else if (column->name && column->index == UNKNOWN_COLUMN)
            return FAIL(resolver->context, MERCER_INVALID_ARGUMENT,
                        "the kernel reads the column '%.*s', but the data has no column names: "
                        "choose columns by index, as in %s[0]",
                        shown_length(column->name, strlen(column->name)), column->name,
                        term->type->name);
    }
    return MERCER_OK;
}

/* Repeats a value for each of `width` columns, or keeps it single if that is 0. */
static mercer_status spread(Resolver *resolver, Value value, int64_t width, Parameter *parameter) {
    parameter->width = width;
    parameter->count = max_int64(width, 1);
    ALLOCATE(resolver->context, resolver->arena, parameter->values, parameter->count);
    for (int64_t j = 0; j < parameter->count; j++)
        parameter->values[j] = value;
    resolver->text_changed = true;
    return MERCER_OK;
}

static mercer_status fix_values(Resolver *resolver, const Term *term, Parameter *parameter) {
    double *starts = NULL;
    for (int64_t j = 0; j < parameter->count; j++) {
        Value *value = &parameter->values[j];
        if (value->freedom == VALUE_BOUNDED) {
            if (!starts) {
                ALLOCATE(resolver->context, &resolver->scratch, starts, parameter->count);
                TRY(start_values(resolver->context, &resolver->scratch, &resolver->survey, term,
                                 parameter, starts));
            }
            value->number = fmin(fmax(starts[j], value->low), value->high);
            if (isnan(starts[j]) || !range_contains(parameter->type->range, value->number))
                return FAIL(resolver->context, MERCER_NUMERICAL_ERROR,
                            "the data is too large or too small to choose %s of %s from it",
                            parameter->type->name, term->type->name);
        }
        resolver->text_changed |= value->freedom != VALUE_FIXED;
        *value = (Value){VALUE_FIXED, .number = value->number};
    }
    return MERCER_OK;
}

static mercer_status resolve_parameter(Resolver *resolver, Term *term, Slot slot) {
    const KernelData *data = resolver->survey.data;
    int64_t width = term_width(term, data->x.columns);
    Parameter *parameter = &term->parameters[slot];
    if (!parameter->type) {
        const ParameterType *type = kernel_type_parameter(term->type, slot);
        if (!type || type->start == START_NONE)
            return MERCER_OK;
        parameter->type = type;
        bool per_column = (slot == SLOT_TRANSFORM && data->length_per_column) ||
                          (slot == SLOT_PERIOD && width > 1);
        Value unbounded = {VALUE_BOUNDED, .low = -INFINITY, .high = INFINITY};
        TRY(spread(resolver, unbounded, per_column ? width : 0, parameter));
    }
    if (slot == SLOT_TRANSFORM && term->ard && !parameter->width)
        TRY(spread(resolver, parameter->values[0], width, parameter));
    return fix_values(resolver, term, parameter);
}

static mercer_status resolve_node(Resolver *resolver, Node *node) {
    for (Node *child = node->children; child; child = child->next)
        TRY(resolve_node(resolver, child));
    if (!node_is_leaf(node))
        return MERCER_OK;
    Term *term = &node->term;
    TRY(resolve_columns(resolver, term));
    TRY(term_check_width(resolver->context, term, resolver->survey.data->x.columns));
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        TRY(resolve_parameter(resolver, term, (Slot)slot));
    resolver->text_changed |= term->ard;
    term->ard = false;
    return MERCER_OK;
}

typedef struct Resolution {
    const mercer_kernel *original;
    const KernelData *data;
} Resolution;

static mercer_status build_resolved(mercer_context *context, const void *source,
                                    mercer_kernel *kernel) {
    const Resolution *resolution = source;
    const KernelData *data = resolution->data;
    TRY(node_copy(context, &kernel->arena, resolution->original->root, &kernel->root));
    Resolver resolver = {context, &kernel->arena,
                         .names = {.names = data->column_names, .count = data->x.columns},
                         .survey.data = data};
    mercer_status status = resolve_node(&resolver, kernel->root);
    arena_release(&resolver.scratch);
    if (status != MERCER_OK || resolver.text_changed)
        return status;
    /* Printing numbers would cost more than all the rest. */
    kernel->text = resolution->original->text;
    return text_detach(context, &kernel->arena, &kernel->text);
}

mercer_status kernel_resolve(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                             const KernelData *data, const mercer_kernel **resolved) {
    return kernel_create_in(context, arena, build_resolved, &(Resolution){kernel, data}, resolved);
}

mercer_status mercer_kernel_resolve(mercer_context *context, const mercer_kernel *kernel,
                                    const mercer_matrix *x, const char *const *column_names,
                                    mercer_kernel **resolved) {
    REQUIRE(context, resolved);
    REQUIRE(context, kernel);
    TRY(matrix_check_input(context, "x", x));
    KernelData data = {.x = *x, .column_names = column_names};
    return kernel_create(context, build_resolved, &(Resolution){kernel, &data}, resolved);
}
