/* The kernels that the automatic fit chooses among. */
#ifndef MERCER_MODEL_AUTO_SHAPES_H
#define MERCER_MODEL_AUTO_SHAPES_H

#include "model/encoding/encoding.h"

/* From the smoothest to the roughest. */
typedef enum Family {
    FAMILY_NONE,
    FAMILY_RBF,
    FAMILY_MATERN52,
    FAMILY_MATERN32,
    FAMILY_MATERN12,
    FAMILY_END
} Family;

typedef struct Shape {
    Family first, second; /* of the summands */
    bool per_column;      /* whether columns have lengths of their own */
} Shape;

enum {
    DESCRIPTION_CAPACITY = 96
};

/* The family that a kernel is the bare name of, if any. */
Family family_of(const mercer_kernel *kernel);

/* The kernel, with all its parameters left open. The arena owns it. */
mercer_status shape_kernel(mercer_context *context, Arena *arena, const Encoding *map, Shape shape,
                           const mercer_kernel **kernel);

void shape_describe(Shape shape, char description[DESCRIPTION_CAPACITY]);

#endif
