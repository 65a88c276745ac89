/* The kernels that expressions can name: their parameters, and what each becomes in a program. */
#ifndef MERCER_KERNEL_CATALOG_H
#define MERCER_KERNEL_CATALOG_H

#include "kernel/program.h"

/* The part of a leaf that a parameter sets. Parameters that share a slot exclude each other. */
typedef enum Slot {
    SLOT_TRANSFORM,
    SLOT_PERIOD,
    SLOT_A,
    SLOT_B,
    SLOT_C,
    SLOT_COUNT
} Slot;

/* How a parameter spells its slot. Those in SLOT_TRANSFORM stand for a length l. */
typedef enum Form {
    FORM_PLAIN,
    FORM_RATE,         /* 1 / l */
    FORM_SQUARED_RATE, /* 1 / (2 l^2) */
    FORM_METRIC,       /* a positive definite matrix in place of l^2 */
    FORM_PRIOR         /* a positive semi-definite matrix inside the dot product */
} Form;

/* Where the value of an omitted parameter comes from. */
typedef enum Start {
    START_DEFAULT,
    START_NONE, /* it stays out */
    START_SPREAD,
    START_SPAN,
    START_INVERSE_DOT,
    START_INVERSE_CHI2
} Start;

typedef struct Range {
    double low, high; /* both included */
    bool whole;
    const char *words;
} Range;

typedef struct ParameterType {
    const char *name;
    Slot slot;
    const Range *range;
    Start start;
    double default_value;
    Form form;
    bool tuned; /* if omitted, although it has a default */
} ParameterType;

enum {
    MAX_PARAMETER_TYPES = 4
};

typedef struct KernelType {
    const char *name;
    /* In printing order, ended by NULL. The first in each slot is used if none is written. */
    const ParameterType *parameters[MAX_PARAMETER_TYPES + 1];
    Embedding embedding;
    Statistic statistic;
    Profile profile;
    bool mercer;
    double scale;                              /* coordinates are multiplied by scale / l */
    void (*adjust)(Leaf *leaf, double *scale); /* called once a, b and c are set; may be NULL */
} KernelType;

extern const KernelType KERNEL_TYPES[]; /* ended by a row without a name */
extern const KernelType *const CONSTANT_TYPE;
extern const KernelType CALLBACK_TYPE;

/* The parameter that stands for a slot when none is written, or NULL if the kernel has none. */
const ParameterType *kernel_type_parameter(const KernelType *type, Slot slot);

static inline bool kernel_type_reads_columns(const KernelType *type) {
    return type->statistic != STATISTIC_ONE && type->statistic != STATISTIC_STORED;
}

static inline bool parameter_type_is_matrix(const ParameterType *type) {
    return type->form == FORM_METRIC || type->form == FORM_PRIOR;
}

/* scale / l, for a number that spells l in the given form. */
double divide_by_length(double scale, double number, Form form);

bool range_contains(const Range *range, double number);

#endif
