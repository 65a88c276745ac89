/* Finding the free parameters, by walking an expression beside its resolved copy. */
#include "kernel/binding.h"

#include <math.h>

typedef struct Finder {
    mercer_context *context;
    FreeOptions options;
    FreeParameters *parameters; /* without items, they are only counted */
    int term;
} Finder;

static Role role_of(const Term *term, const ParameterType *type) {
    return term->type == CONSTANT_TYPE    ? ROLE_AMPLITUDE
           : type->slot == SLOT_PERIOD    ? ROLE_PERIOD
           : type->start == START_DEFAULT ? ROLE_SHAPE
                                          : ROLE_LENGTH;
}

static double stretch_of(const ParameterType *type) {
    if (type->start != START_SPREAD)
        return -2;
    return type->form == FORM_RATE ? -1 : type->form == FORM_SQUARED_RATE ? -2 : 1;
}

static Value written_value(const Finder *finder, const Term *written, const Term *resolved,
                           Slot slot, int64_t index) {
    const Parameter *parameter = &written->parameters[slot];
    if (parameter->type)
        return parameter->values[parameter->width ? index : 0];
    const ParameterType *type = resolved->parameters[slot].type;
    bool tuned = type->start != START_DEFAULT || type->tuned ||
                 (written->type == CONSTANT_TYPE && finder->options.amplitudes);
    return (Value){.freedom = tuned ? VALUE_BOUNDED : VALUE_FIXED};
}

static mercer_status add(Finder *finder, Place place) {
    const Parameter *parameter = place_parameter(&place);
    const ParameterType *type = parameter->type;
    const char *kernel = place.term->type->name;
    Role role = role_of(place.term, type);
    if (parameter_type_is_matrix(type) || place.slot == SLOT_C)
        return FAIL(finder->context, MERCER_INVALID_ARGUMENT,
                    "%s of %s cannot be tuned: give it a fixed value", type->name, kernel);
    if (!isfinite(log(*place_number(&place)))) {
        if (role == ROLE_LENGTH && place.written.freedom == VALUE_BOUNDED)
            return MERCER_OK; /* a constant column's */
        return FAIL(finder->context, MERCER_INVALID_ARGUMENT,
                    "%s of %s is tuned on a log scale, so its start must be finite and above 0",
                    type->name, kernel);
    }
    FreeParameters *parameters = finder->parameters;
    int64_t k = parameters->count++;
    if (!parameters->items)
        return MERCER_OK;
    bool one_column =
        parameter->width || role == ROLE_PERIOD ||
        (role != ROLE_AMPLITUDE && term_width(place.term, parameters->binding->column_count) == 1);
    parameters->binding->places[k] = place;
    parameters->items[k] =
        (FreeParameter){kernel,
                        type->name,
                        role,
                        finder->term,
                        .column = one_column ? term_column(place.term, place.index) : ALL_COLUMNS,
                        .stretch = role == ROLE_LENGTH ? stretch_of(type) : 0};
    return MERCER_OK;
}

static mercer_status walk(Finder *finder, const Node *written, Node *resolved) {
    Node *twin = resolved->children;
    for (const Node *child = written->children; child; child = child->next, twin = twin->next)
        TRY(walk(finder, child, twin));
    if (!node_is_leaf(written))
        return MERCER_OK;
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        for (int64_t j = 0; j < resolved->term.parameters[slot].count; j++) {
            Value value = written_value(finder, &written->term, &resolved->term, (Slot)slot, j);
            if (value.freedom != VALUE_FIXED)
                TRY(add(finder, (Place){&resolved->term, (Slot)slot, j, .written = value}));
        }
    }
    finder->term++;
    return MERCER_OK;
}

static mercer_status find_instructions(mercer_context *context, Arena *scratch,
                                       const FreeParameters *parameters) {
    const Binding *binding = parameters->binding;
    const Term *sources[2 * MAX_TERMS];
    Program program;
    TRY(node_lower(context, scratch, binding->root, binding->column_count, &program, sources));
    for (Place *place = binding->places; place < binding->places + parameters->count; place++)
        while (sources[place->instruction] != place->term)
            place->instruction++;
    return MERCER_OK;
}

static mercer_status find(mercer_context *context, Arena *arena, Arena *scratch,
                          const mercer_kernel *kernel, const KernelData *data, FreeOptions options,
                          FreeParameters *parameters) {
    mercer_kernel written = {0};
    TRY(node_copy(context, scratch, kernel->root, &written.root));
    if (options.amplitudes)
        TRY(amplitudes_insert(context, scratch, written.root));
    const mercer_kernel *resolved;
    TRY(kernel_resolve(context, scratch, &written, data, &resolved));

    Binding *binding;
    ALLOCATE(context, arena, binding, 1);
    binding->column_count = data->x.columns;
    TRY(node_copy(context, arena, resolved->root, &binding->root));
    FreeParameters counted = {0};
    TRY(walk(&(Finder){context, options, &counted, 0}, written.root, binding->root));
    *parameters = (FreeParameters){.binding = binding};
    ALLOCATE(context, arena, parameters->items, counted.count);
    ALLOCATE(context, arena, binding->places, counted.count);
    if (counted.count == 0)
        return MERCER_OK;
    TRY(walk(&(Finder){context, options, parameters, 0}, written.root, binding->root));
    TRY(find_instructions(context, scratch, parameters));
    return bounds_choose(context, scratch, data, options.variance, parameters);
}

mercer_status free_parameters_find(mercer_context *context, Arena *arena,
                                   const mercer_kernel *kernel, const KernelData *data,
                                   FreeOptions options, FreeParameters *parameters) {
    Arena scratch = {0};
    return arena_finish(&scratch,
                        find(context, arena, &scratch, kernel, data, options, parameters));
}
