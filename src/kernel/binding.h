/* The inside of a set of free parameters: where each sits in a tree and in its program. */
#ifndef MERCER_KERNEL_BINDING_H
#define MERCER_KERNEL_BINDING_H

#include "kernel/free.h"
#include "kernel/start.h"

typedef struct Place {
    Term *term;
    Slot slot;
    int64_t index; /* among the parameter's values */
    Value written;
    int instruction;
} Place;

typedef struct Binding {
    Node *root; /* resolved, with the values of the theta last used */
    int64_t column_count;
    Place *places;
} Binding;

static inline Parameter *place_parameter(const Place *place) {
    return &place->term->parameters[place->slot];
}

static inline double *place_number(const Place *place) {
    return &place_parameter(place)->values[place->index].number;
}

/* Gives each summand of an unresolved tree that has no number a free one, but none that would be
 * redundant. */
mercer_status amplitudes_insert(mercer_context *context, Arena *arena, Node *root);

/* Sets the free amplitudes' `natural`, so that the summands share the variance equally. The survey
 * has its moments. */
void amplitudes_start(const FreeParameters *parameters, const Survey *survey, double variance);

/* Sets every parameter's start and bounds. */
mercer_status bounds_choose(mercer_context *context, Arena *arena, const KernelData *data,
                            double variance, const FreeParameters *parameters);

#endif
