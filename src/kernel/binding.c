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
        return -own_share(place, gradient->log_scales, leaf->scale_count) /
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
        return slope - total(gradient->log_scales, leaf->scale_count) / 2;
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

/* 1 / l, or for a periodic kernel what that comes to between nearby points. -1 without a length. */
static double column_rate(const Term *term, int64_t j) {
    const Parameter *length = &term->parameters[SLOT_TRANSFORM];
    if (!length->type || term->mixing)
        return -1;
    double scale = term->type->embedding == EMBED_CIRCLE
                       ? 2 * M_PI / parameter_number(&term->parameters[SLOT_PERIOD], j)
                       : 1;
    return divide_by_length(scale, parameter_number(length, j), length->type->form);
}

/* With `rates`, raises each column's to its greatest and marks the columns that are read as `idle`.
 * Without, clears that mark wherever a term has a rate other than 0. */
static void survey_rates(const Binding *binding, double *rates, bool *idle) {
    const Term *terms[MAX_TERMS];
    int count = 0;
    list_terms(binding->root, terms, &count);
    for (int i = 0; i < count; i++) {
        int64_t width = kernel_type_reads_columns(terms[i]->type)
                            ? term_width(terms[i], binding->column_count)
                            : 0;
        for (int64_t j = 0; j < width; j++) {
            int64_t column = term_column(terms[i], j);
            double rate = column_rate(terms[i], j);
            if (rates)
                rates[column] = fmax(rates[column], rate);
            idle[column] = rates || (idle[column] && rate == 0);
        }
    }
}

void free_parameters_relevance(const FreeParameters *parameters, const double *theta, double *rates,
                               bool *irrelevant) {
    const Binding *binding = parameters->binding;
    for (int64_t j = 0; j < binding->column_count; j++) {
        rates[j] = 0;
        irrelevant[j] = false;
    }
    set_values(parameters, theta);
    survey_rates(binding, rates, irrelevant);
    for (int64_t k = 0; k < parameters->count; k++) {
        const FreeParameter *item = &parameters->items[k];
        if (item->role == ROLE_LENGTH && theta[k] == free_parameter_longest(item))
            *place_number(&binding->places[k]) = item->stretch > 0 ? INFINITY : 0;
    }
    survey_rates(binding, NULL, irrelevant);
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
