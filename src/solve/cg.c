#include "solve/cg.h"

#include "solve/columns.h"

#include <math.h>
#include <string.h>

/* The rate means little before this many steps. */
enum {
    TRIAL_STEPS = 8
};

/* The residual r, its preconditioned form z, the direction p and q = A p, with numbers for each
 * column. */
typedef struct Vectors {
    Matrix r, z, p, q;
    double *b_squares, *r_squares, *curvatures, *factors;
} Vectors;

static mercer_status allocate_vectors(mercer_context *context, Arena *arena, Matrix b, Vectors *v) {
    TRY(matrix_duplicate(context, arena, b, &v->r));
    TRY(matrix_duplicate(context, arena, b, &v->z));
    TRY(matrix_duplicate(context, arena, b, &v->p));
    TRY(matrix_duplicate(context, arena, b, &v->q));
    ALLOCATE(context, arena, v->b_squares, b.columns);
    ALLOCATE(context, arena, v->r_squares, b.columns);
    ALLOCATE(context, arena, v->curvatures, b.columns);
    ALLOCATE(context, arena, v->factors, b.columns);
    column_dots(b, b, v->b_squares);
    return MERCER_OK;
}

/* The largest relative residual, or NaN if any is. */
static double worst_residual(const Vectors *v) {
    column_dots(v->r, v->r, v->r_squares);
    double worst = 0;
    for (int64_t j = 0; j < v->r.columns && !isnan(worst); j++)
        if (v->b_squares[j] > 0 && !(v->r_squares[j] <= worst * v->b_squares[j]))
            worst = v->r_squares[j] / v->b_squares[j];
    return sqrt(worst);
}

/* factors = (a . b) / (p . A p), or 0 for a column that has converged. */
static void over_curvatures(const Vectors *v, Matrix a, Matrix b, double tolerance) {
    column_dots(a, b, v->factors);
    for (int64_t j = 0; j < a.columns; j++) {
        bool active = v->r_squares[j] > tolerance * tolerance * v->b_squares[j];
        v->factors[j] = active ? v->factors[j] / v->curvatures[j] : 0;
    }
}

/* Each direction is made conjugate to the last explicitly (Notay 2000, "Flexible conjugate
 * gradients"), since a preconditioner that rounds to float32 is not quite linear. */
static mercer_status iterate(mercer_context *context, Arena *arena, LinearMap a,
                             LinearMap preconditioner, Matrix b, Matrix x, Iteration *iteration) {
    Vectors v;
    TRY(allocate_vectors(context, arena, b, &v));
    memset(x.data, 0, (size_t)(x.rows * x.columns) * sizeof(double));
    double tolerance = iteration->tolerance;
    double progress = 0;
    for (iteration->steps = 0;; iteration->steps++) {
        double residual = worst_residual(&v);
        iteration->converged = residual <= tolerance;
        progress = fmax(progress, log(residual) / log(tolerance));
        bool hopeless = iteration->steps >= TRIAL_STEPS &&
                        iteration->steps > 2 * progress * iteration->max_steps;
        if (iteration->converged || isnan(residual) || hopeless ||
            iteration->steps == iteration->max_steps)
            return MERCER_OK;
        TRY(progress_span(context, progress, progress));

        TRY(map_apply(context, preconditioner, v.r, v.z));
        if (iteration->steps > 0) {
            over_curvatures(&v, v.z, v.q, tolerance);
            add_columns(-1, v.factors, v.p, v.z);
        }
        matrix_copy(v.z, v.p);
        TRY(map_apply(context, a, v.p, v.q));
        column_dots(v.p, v.q, v.curvatures);
        over_curvatures(&v, v.p, v.r, tolerance);
        add_columns(1, v.factors, v.p, x);
        add_columns(-1, v.factors, v.q, v.r);
    }
}

mercer_status conjugate_gradients(mercer_context *context, LinearMap a, LinearMap preconditioner,
                                  Matrix b, Matrix x, Iteration *iteration) {
    Arena arena = {0};
    return arena_finish(&arena, iterate(context, &arena, a, preconditioner, b, x, iteration));
}
