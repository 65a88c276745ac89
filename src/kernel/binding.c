/* Between theta and kernels, programs and their gradients. */
#include "kernel/binding.h"

#include <math.h>

static void set_values(const FreeParameters *parameters, const double *theta) {
    for (int64_t k = 0; k < parameters->count; k++) {
        const Place *place = &parameters->binding->places[k];
        /* A value that did not move, or that stopped at a bound, keeps its written digits. */
        Value written = place->written;
        double number = theta[k] == log(written.number) ? written.number
                        : theta[k] == log(written.low)  ? written.low
                        : theta[k] == log(written.high) ? written.high
                                                        : exp(theta[k]);
        const Range *range = place_parameter(place)->type->range;
        *place_number(place) = fmin(fmax(number, range->low), range->high);
    }
}

mercer_status free_parameters_kernel(mercer_context *context, Arena *arena,
                                     const FreeParameters *parameters, const double *theta,
                                     const mercer_kernel **resolved) {
    set_values(parameters, theta);
    const Binding *binding = parameters->binding;
    KernelData no_rows = {.x = mercer_matrix_float64(NULL, 0, binding->column_count)};
    return kernel_resolve(context, arena, &(mercer_kernel){.root = binding->root}, &no_rows,
                          resolved);
}

mercer_status free_parameters_program(mercer_context *context, Arena *arena,
                                      const FreeParameters *parameters, const double *theta,
                                      Program *program) {
    set_values(parameters, theta);
    const Binding *binding = parameters->binding;
    return node_lower(context, arena, binding->root, binding->column_count, program, NULL);
}

static double total(const double *values, int64_t count) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* Of the `count` slopes, the part that belongs to one of a parameter's values. */
static double own_share(const Place *place, const double *slopes, int64_t count) {
    int64_t each = count / place_parameter(place)->count;
    return total(slopes + place->index * each, each);
}

static double leaf_slope(const Place *place, const FreeParameter *item, const Leaf *leaf,
                         const LeafGradient *gradient) {
    if (place->slot == SLOT_TRANSFORM)
        return -own_share(place, gradient->log_scales, leaf->depth) /
               (item->role == ROLE_LENGTH ? item->stretch : 1);
    if (place->slot == SLOT_PERIOD)
        return own_share(place, gradient->log_periods, leaf->column_count);
    if (place->slot == SLOT_B)
        return leaf->b * gradient->b;
    double slope = leaf->a * gradient->a;
    if (leaf->profile != PROFILE_RATIONAL)
        return slope;
    /* Its coordinates are divided by the root of alpha. */
    if (leaf->scales)
        return slope - total(gradient->log_scales, leaf->depth) / 2;
    for (int64_t i = 0; i < leaf->depth * leaf->depth; i++)
        slope -= leaf->mixing[i] * gradient->mixing[i] / 2;
    return slope;
}

void free_parameters_slopes(const FreeParameters *parameters, const Program *program,
                            const ProgramGradient *gradient, double *slopes) {
    for (int64_t k = 0; k < parameters->count; k++) {
        const Place *place = &parameters->binding->places[k];
        Instruction instruction = program->instructions[place->instruction];
        slopes[k] =
            instruction.operation == OPERATION_SCALE
                ? instruction.factor * gradient->factors[place->instruction]
                : leaf_slope(place, &parameters->items[k], &program->leaves[instruction.leaf],
                             &gradient->leaves[instruction.leaf]);
    }
}

static void list_terms(const Node *node, const Term **terms, int *count) {
    if (node_is_leaf(node))
        terms[(*count)++] = &node->term;
    for (const Node *child = node->children; child; child = child->next)
        list_terms(child, terms, count);
}

mercer_status free_parameters_read(mercer_context *context, const FreeParameters *parameters,
                                   const mercer_kernel *resolved, double *theta) {
    const Term *terms[MAX_TERMS] = {0};
    int count = 0;
    list_terms(resolved->root, terms, &count);
    for (int64_t k = 0; k < parameters->count; k++) {
        const Place *place = &parameters->binding->places[k];
        const Term *term = terms[parameters->items[k].term];
        const Parameter *own = place_parameter(place);
        const Parameter *other = term ? &term->parameters[place->slot] : NULL;
        if (!other || other->type != own->type || (other->width && other->width != own->width))
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "the kernel to start from has no %s of %s in that place", own->type->name,
                        place->term->type->name);
        theta[k] = log(parameter_number(other, place->index));
    }
    return MERCER_OK;
}
