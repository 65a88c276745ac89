#include "solve/cholesky_update.h"

#include <math.h>
#include <string.h>

static mercer_status allocate_factor(mercer_context *context, Arena *arena, int64_t size,
                                     Cholesky *factor) {
    int64_t width = cholesky_width(size);
    *factor = (Cholesky){backend_of(context), size, width, divide_up(size, width), NULL};
    ALLOCATE(context, arena, factor->panels, factor->panel_count);
    for (int64_t j = 0, rows = size; rows > 0; j++, rows -= width)
        TRY(factor->backend->allocate(context, arena, MERCER_FLOAT64, rows, min_int64(width, rows),
                                      &factor->panels[j]));
    return MERCER_OK;
}

/* Room on the host for any one panel. */
static mercer_status allocate_buffer(mercer_context *context, Arena *arena, const Cholesky *factor,
                                     Matrix *buffer) {
    return matrix_allocate(context, arena, MERCER_FLOAT64, factor->size, factor->panels[0].columns,
                           buffer);
}

static size_t row_bytes(Matrix panel, int64_t i) {
    return (size_t)min_int64(i + 1, panel.columns) * sizeof(double);
}

static mercer_status pack(mercer_context *context, Arena *arena, const Cholesky *factor,
                          double *packed) {
    Matrix buffer;
    TRY(allocate_buffer(context, arena, factor, &buffer));
    for (int64_t j = 0, first = 0; j < factor->panel_count; j++, first += factor->width) {
        Matrix panel = factor->panels[j];
        TRY(factor->backend->copy(context, panel,
                                  matrix_block(buffer, 0, 0, panel.rows, panel.columns)));
        for (int64_t i = 0; i < panel.rows; i++)
            memcpy(packed + packed_offset(first + i) + first, matrix_address(buffer, i, 0),
                   row_bytes(panel, i));
    }
    return MERCER_OK;
}

mercer_status cholesky_pack(mercer_context *context, const Cholesky *factor, double *packed) {
    Arena arena = {0};
    return arena_finish(&arena, pack(context, &arena, factor, packed));
}

mercer_status cholesky_to_square(mercer_context *context, const Cholesky *factor, Matrix out) {
    for (int64_t j = 0, first = 0; j < factor->panel_count; j++, first += factor->width) {
        Matrix panel = factor->panels[j];
        TRY(factor->backend->copy(context, panel,
                                  matrix_block(out, first, first, panel.rows, panel.columns)));
    }
    for (int64_t i = 1; i < out.rows; i++)
        matrix_fill(matrix_block(out, i - 1, i, 1, out.rows - i), 0);
    return MERCER_OK;
}

static mercer_status unpack(mercer_context *context, Arena *arena, const double *packed,
                            const Cholesky *factor) {
    Matrix buffer;
    TRY(allocate_buffer(context, arena, factor, &buffer));
    matrix_fill(panel_top(buffer), 0);
    for (int64_t j = 0, first = 0; j < factor->panel_count; j++, first += factor->width) {
        Matrix panel = factor->panels[j];
        for (int64_t i = 0; i < panel.rows; i++)
            memcpy(matrix_address(buffer, i, 0), packed + packed_offset(first + i) + first,
                   row_bytes(panel, i));
        TRY(factor->backend->copy(context, matrix_block(buffer, 0, 0, panel.rows, panel.columns),
                                  panel));
    }
    return MERCER_OK;
}

mercer_status cholesky_unpack(mercer_context *context, Arena *arena, const double *packed,
                              int64_t size, Cholesky *factor) {
    TRY(allocate_factor(context, arena, size, factor));
    Arena scratch = {0};
    return arena_finish(&scratch, unpack(context, &scratch, packed, factor));
}

/* Copies a block of L whose first entry is (row, column) into the panels that it meets. */
static mercer_status place(mercer_context *context, Matrix block, int64_t row, int64_t column,
                           const Cholesky *factor) {
    for (int64_t j = 0, first = 0; j < factor->panel_count; j++, first += factor->width) {
        int64_t top = max_int64(row, first), left = max_int64(column, first);
        int64_t rows = row + block.rows - top;
        int64_t columns = min_int64(column + block.columns, first + factor->width) - left;
        if (rows > 0 && columns > 0)
            TRY(factor->backend->copy(
                context, matrix_block(block, top - row, left - column, rows, columns),
                matrix_block(factor->panels[j], top - first, left - first, rows, columns)));
    }
    return MERCER_OK;
}

/* The new rows [B C] of the matrix give the new rows [V M] of its factor, with L V' = B' and
 * M M' = C - V V'. */
static mercer_status append(mercer_context *context, Arena *arena, const Cholesky *old, Matrix host,
                            const Cholesky *factor, bool *definite) {
    const Backend *backend = old->backend;
    Matrix rows, diagonal, roots;
    TRY(matrix_duplicate(context, arena,
                         matrix_diagonal(matrix_columns(host, old->size, host.rows)), &diagonal));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, host.rows, 1, &roots));
    TRY(backend_import(context, arena, backend, host, MERCER_FLOAT64, &rows));
    Matrix v = matrix_columns(rows, 0, old->size);
    Matrix corner = matrix_columns(rows, old->size, rows.rows);
    TRY(cholesky_substitute(context, old, false, matrix_transposed(v)));
    TRY(backend->dense->subtract_outer(context, v, corner));
    TRY(backend->dense->factor(context, corner, definite));
    TRY(backend->copy(context, matrix_diagonal(corner), roots));
    for (int64_t i = 0; i < rows.rows; i++)
        *definite &= pivot_is_sound(matrix_get(roots, i, 0), matrix_get(diagonal, i, 0),
                                    factor->size, MERCER_FLOAT64);
    return place(context, rows, old->size, 0, factor);
}

/* One hyperbolic rotation of L L' - w w', which clears the first entry of w. It has the mixed form,
 * which is stable (Bojanczyk, Brent, Van Dooren and de Hoog 1987). */
static bool rotate(double *restrict column, double *restrict w, int64_t count) {
    double sine = w[0] / column[0];
    if (!pivot_is_sound(sqrt(1 - sine * sine), 1, count, MERCER_FLOAT64))
        return false;
    double cosine = sqrt((1 - sine) * (1 + sine)), secant = 1 / cosine;
    column[0] *= cosine;
    for (int64_t i = 1; i < count; i++) {
        column[i] = (column[i] - sine * w[i]) * secant;
        w[i] = cosine * w[i] - sine * column[i];
    }
    return true;
}

/* Lowers diagonal entry `index` of the matrix by `amount`. */
static mercer_status downdate(mercer_context *context, Arena *arena, const Cholesky *factor,
                              int64_t index, double amount, bool *definite) {
    double *w;
    Matrix buffer;
    ALLOCATE(context, arena, w, factor->size);
    TRY(allocate_buffer(context, arena, factor, &buffer));
    w[index] = sqrt(amount);
    for (int64_t j = index / factor->width; j < factor->panel_count && *definite; j++) {
        Matrix panel = factor->panels[j];
        Matrix host =
            matrix_transposed(mercer_matrix_float64(buffer.data, panel.columns, panel.rows));
        TRY(factor->backend->copy(context, panel, host));
        for (int64_t k = 0; k < panel.columns && *definite; k++)
            *definite =
                rotate(matrix_address(host, k, k), w + j * factor->width + k, panel.rows - k);
        TRY(factor->backend->copy(context, host, panel));
        TRY(progress_report(context, 0));
    }
    return MERCER_OK;
}

static mercer_status update(mercer_context *context, Arena *arena, const Cholesky *old,
                            const Change *change, const Cholesky *factor, bool *definite) {
    for (int64_t j = 0; j < old->panel_count; j++)
        TRY(place(context, old->panels[j], j * old->width, j * old->width, factor));
    *definite = true;
    if (change->rows.rows > 0)
        TRY(append(context, arena, old, change->rows, factor, definite));
    for (int64_t i = 0; i < old->size && *definite; i++) {
        Arena scratch = {0};
        if (change->decreases[i] > 0)
            TRY(arena_finish(
                &scratch, downdate(context, &scratch, factor, i, change->decreases[i], definite)));
    }
    return MERCER_OK;
}

mercer_status cholesky_update(mercer_context *context, Arena *arena, const Cholesky *old,
                              const Change *change, Cholesky *factor, bool *definite) {
    TRY(allocate_factor(context, arena, old->size + change->rows.rows, factor));
    Arena scratch = {0};
    return arena_finish(&scratch, update(context, &scratch, old, change, factor, definite));
}
