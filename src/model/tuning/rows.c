#include "model/tuning/rows.h"

#include "base/copies.h"
#include "base/random.h"
#include "base/sparse.h"
#include "model/repeats.h"

#include <math.h>

enum {
    SAMPLE_PER_NEIGHBOURHOOD = 4 /* in rows, so that all of them cost an eighth as much */
};

mercer_status pool_begin(mercer_context *context, Arena *arena, const TuningProblem *problem,
                         Pool *pool) {
    *pool = (Pool){.problem = problem};
    int64_t t = problem->y.columns;
    double *means, *deviations;
    ALLOCATE(context, arena, means, t);
    ALLOCATE(context, arena, deviations, t);
    TRY(matrix_duplicate(context, arena, problem->y, &pool->y));
    matrix_column_moments(pool->y, problem->data.weights, means, deviations);
    double spread = 0, level = 0;
    for (int64_t j = 0; j < t; j++) {
        spread += deviations[j] * deviations[j] / (double)t;
        level += means[j] * means[j] / (double)t;
    }
    bool centred = problem->trend.columns > 0;
    for (int64_t i = 0; centred && i < pool->y.rows; i++)
        for (int64_t j = 0; j < t; j++)
            matrix_set(pool->y, i, j, matrix_get(pool->y, i, j) - means[j]);
    pool->variance = centred && spread > 0 ? spread : spread + level > 0 ? spread + level : 1;
    if (pool->variance > 1e280 || pool->variance < 1e-280)
        return FAIL(context, MERCER_NUMERICAL_ERROR,
                    "the targets' variance is %g, too large or too small to tune on: rescale them",
                    pool->variance);
    return MERCER_OK;
}

/* Measurements that agree to the last digit would say that there is no noise. So a set that is
 * several copies of a smaller one counts as that one, while ties within a set of varied targets,
 * as of rounded ones, all count. */
static mercer_status drop_copies(mercer_context *context, Arena *arena, Arena *scratch,
                                 Pool *pool) {
    const Groups *sets = &pool->sets;
    int64_t n = pool->y.rows, t = pool->y.columns;
    Matrix keys;
    TRY(matrix_allocate(context, scratch, MERCER_FLOAT64, n, t + 1, &keys));
    matrix_copy(pool->y, matrix_columns(keys, 0, t));
    for (int64_t i = 0; i < n; i++)
        matrix_set(keys, i, t, (double)sets->labels[i]);
    Groups ties;
    TRY(groups_find(context, scratch, keys, NULL, &ties));

    int64_t *members, *starts, *seen;
    ALLOCATE(context, arena, members, n);
    ALLOCATE(context, arena, starts, sets->count + 1);
    ALLOCATE(context, scratch, seen, ties.count);
    int64_t kept = 0;
    for (int64_t set = 0; set < sets->count; set++) {
        Selection rows = group_rows(sets, set);
        int64_t copies = 0;
        for (int64_t k = 0; k < rows.count; k++)
            copies =
                common_divisor(group_rows(&ties, ties.labels[selected(rows, k)]).count, copies);
        for (int64_t k = 0; k < rows.count; k++)
            if (seen[ties.labels[selected(rows, k)]]++ % max_int64(copies, 1) == 0)
                members[kept++] = selected(rows, k);
        starts[set + 1] = kept;
    }
    pool->sets = (Groups){.count = sets->count, .members = members, .starts = starts};
    return MERCER_OK;
}

mercer_status pool_group(mercer_context *context, Arena *arena, const Program *program,
                         Pool *pool) {
    const TuningProblem *problem = pool->problem;
    Matrix x = problem->data.x;
    Selection columns = select_all(problem->literal ? 0 : x.columns);
    if (!problem->literal && problem->trend.columns <= 1 &&
        !program_uses(program, STATISTIC_STORED))
        TRY(find_used_columns(context, arena, program, x.columns, &columns));
    TRY(matrix_gather(context, arena, x, select_all(x.rows), columns, &x));
    if (x.columns > 0) {
        Selection originals;
        Matrix given_x = x, given_y = problem->y;
        if (problem->given_x.rows > 0) {
            given_y = problem->given_y;
            TRY(matrix_gather(context, arena, problem->given_x, select_all(x.rows), columns,
                              &given_x));
        }
        TRY(copies_find(context, arena, given_x, given_y, &originals));
        TRY(copies_restore(context, arena, originals, &x));
        TRY(copies_restore(context, arena, originals, &pool->y));
    }
    TRY(groups_find(context, arena, x, NULL, &pool->sets));
    Arena scratch = {0};
    return pool->sets.repeats == 0
               ? MERCER_OK
               : arena_finish(&scratch, drop_copies(context, arena, &scratch, pool));
}

static int64_t first_row(const Pool *pool, int64_t set) {
    return selected(group_rows(&pool->sets, set), 0);
}

mercer_status pool_block(mercer_context *context, Arena *arena, const Pool *pool, Selection sets,
                         Block *block) {
    const TuningProblem *problem = pool->problem;
    Matrix x = problem->data.x;
    int64_t *firsts;
    ALLOCATE(context, arena, firsts, sets.count);
    for (int64_t k = 0; k < sets.count; k++)
        firsts[k] = first_row(pool, selected(sets, k));
    Selection rows = {sets.count == x.rows ? NULL : firsts, sets.count};
    *block = (Block){sets, .trend = mercer_matrix_float64(NULL, sets.count, 0)};
    if (problem->trend.columns > 0)
        TRY(matrix_gather(context, arena, problem->trend, rows, select_all(problem->trend.columns),
                          &block->trend));
    Selection columns = kernel_is_precomputed(problem->kernel) ? rows : select_all(x.columns);
    return matrix_gather(context, arena, x, rows, columns, &block->x);
}

/* Puts an entry in place of the top of a heap, which has the greatest distance on top. */
static void replace_farthest(double *distances, int64_t *sets, int64_t size, double distance,
                             int64_t set) {
    int64_t place = 0;
    for (int64_t child = 1; child < size; place = child, child = 2 * child + 1) {
        child += child + 1 < size && distances[child + 1] > distances[child];
        if (distances[child] <= distance)
            break;
        distances[place] = distances[child];
        sets[place] = sets[child];
    }
    distances[place] = distance;
    sets[place] = set;
}

/* A walk along both rows' non-zeros. */
static double squared_gap(Matrix x, int64_t a, int64_t b, const double *rates) {
    Entry e = matrix_row_start(x, a), f = matrix_row_start(x, b);
    bool more_e = matrix_next_nonzero(&x, &e), more_f = matrix_next_nonzero(&x, &f);
    double sum = 0;
    while (more_e || more_f) {
        int64_t j = min_int64(more_e ? e.column : x.columns, more_f ? f.column : x.columns);
        bool in_e = more_e && e.column == j, in_f = more_f && f.column == j;
        double gap = rates[j] * ((in_e ? e.value : 0) - (in_f ? f.value : 0));
        sum += gap * gap;
        more_e = in_e ? matrix_next_nonzero(&x, &e) : more_e;
        more_f = in_f ? matrix_next_nonzero(&x, &f) : more_f;
    }
    return sum;
}

static mercer_status add_neighbours(mercer_context *context, Arena *arena, const Pool *pool,
                                    int64_t centre, int64_t size, const double *rates,
                                    Sample *sample) {
    Matrix x = pool->problem->data.x;
    double *distances;
    int64_t *sets;
    ALLOCATE(context, arena, distances, size);
    ALLOCATE(context, arena, sets, size);
    for (int64_t k = 0; k < size; k++)
        distances[k] = INFINITY;
    for (int64_t set = 0; set < pool->sets.count; set++) {
        double distance = squared_gap(x, first_row(pool, set), centre, rates);
        /* Rounded, so that units do not break the ties on a grid. */
        distance = fminf((float)distance, FLT_MAX);
        if (distance < distances[0])
            replace_farthest(distances, sets, size, distance, set);
    }
    TRY(progress_report(context, 0));
    return pool_block(context, arena, pool, (Selection){sets, size},
                      &sample->blocks[sample->block_count++]);
}

mercer_status pool_sample(mercer_context *context, Arena *arena, Pool *pool, int64_t size,
                          const double *rates, Sample *sample) {
    int64_t count = pool->sets.count;
    sample->block_count = 1;
    if (size == count)
        return pool_block(context, arena, pool, select_all(count), sample->blocks);
    Random random = random_stream(context, RANDOM_SAMPLE_ROWS, 0);
    if (!pool->order)
        TRY(random_subset(context, arena, &random, count, count, &pool->order));
    TRY(pool_block(context, arena, pool, (Selection){pool->order, size}, sample->blocks));

    bool has_distances = false;
    for (int64_t j = 0; rates && j < pool->problem->data.x.columns; j++)
        has_distances |= rates[j] > 0;
    int64_t neighbours = size / SAMPLE_PER_NEIGHBOURHOOD;
    /* Blocks that overlap much would count the same rows again and again. */
    for (int64_t k = 0; has_distances && neighbours > 1 && k < NEIGHBOURHOODS &&
                        size + (k + 1) * neighbours <= count;
         k++)
        TRY(add_neighbours(context, arena, pool, first_row(pool, pool->order[count - 1 - k]),
                           neighbours, rates, sample));
    return MERCER_OK;
}
