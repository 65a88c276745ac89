/* Each of the five problems as the one program of solve/qp/qp.h, with w_i the row's weight:
 *
 *                  t           bounds                           fixed sums
 *     C-SVC        y           0 to y C w                       0
 *     nu-SVC       0           0 to y w                         y nu sum(w) / 2, for each class
 *     one class    0           0 to w                           nu sum(w)
 *     epsilon-SVR  y -+ eps    0 to +-C w, for two variables    0
 *     nu-SVR       y           the same                         +-C nu sum(w) / 2, for each sign */
#include "model/svm/machine.h"

#include "kernel/coordinates.h"

#include <math.h>

/* Keeping K pays when an entry costs this many operations, up to this many rows. */
static const double KEEPING_COST = 400;
enum {
    MOST_ROWS_KEPT = 12000
};

enum {
    ROUNDS_WITHOUT_MARGIN = 5000
};

static const Program STORED_PROGRAM = {.leaves = &(const Leaf){.statistic = STATISTIC_STORED},
                                       .leaf_count = 1,
                                       .instructions =
                                           &(const Instruction){.operation = OPERATION_LEAF},
                                       .instruction_count = 1,
                                       .stack_depth = 1};

mercer_status shared_kernel_prepare(mercer_context *context, Arena *arena, const Program *program,
                                    Matrix x, SharedKernel *kernel) {
    Program *rough;
    ALLOCATE(context, arena, rough, 1);
    *rough = *program;
    rough->rough = true;
    TRY(basis_prepare(context, arena, rough, x, MERCER_FLOAT64, &kernel->float64));
    double bytes = sizeof(double) * (double)x.rows * (double)x.rows;
    if (program_cost(program, x) > KEEPING_COST && x.rows <= MOST_ROWS_KEPT &&
        mercer_context_check_memory(context, 2 * bytes, "keeping K") == MERCER_OK) {
        Matrix k;
        TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, x.rows, &k));
        TRY(basis_gram(context, &kernel->float64, NULL, k));
        return shared_kernel_prepare(context, arena, &STORED_PROGRAM, k, kernel);
    }
    kernel->entry_cost = program_uses(program, STATISTIC_CALLBACK) ? 0 : program_cost(program, x);
    return basis_prepare(context, arena, rough, x, MERCER_FLOAT32, &kernel->float32);
}

typedef struct Posed {
    QuadraticProgram qp;
    double *beta;
    double level;      /* taken from every target */
    uint8_t *negative; /* whether each variable lies below 0 */
} Posed;

/* Measures the targets from the middle of their range, which keeps the gradients' digits. A
 * tolerance that is large beside that range would accept a constant for the answer. */
static void adapt_to_targets(MachineRows rows, double *level, double *tolerance) {
    double low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < rows.count; i++) {
        low = fmin(low, rows.targets[i]);
        high = fmax(high, rows.targets[i]);
    }
    *level = low / 2 + high / 2;
    if (high > low)
        *tolerance = fmin(*tolerance, (high - low) / 200);
}

static mercer_status pose(mercer_context *context, Arena *arena, const SharedKernel *kernel,
                          const mercer_svm_options *options, MachineRows rows, Posed *posed) {
    mercer_svm_type type = options->type;
    bool regression = type == MERCER_EPSILON_SVR || type == MERCER_NU_SVR;
    bool costed = regression || type == MERCER_C_SVC;
    int64_t variables = rows.count * (1 + regression);
    double *targets, *lower, *upper, tolerance = options->tolerance;
    posed->level = 0;
    if (regression)
        adapt_to_targets(rows, &posed->level, &tolerance);
    ALLOCATE(context, arena, targets, variables);
    ALLOCATE(context, arena, lower, variables);
    ALLOCATE(context, arena, upper, variables);
    ALLOCATE(context, arena, posed->beta, variables);
    ALLOCATE(context, arena, posed->negative, variables);
    for (int64_t v = 0; v < variables; v++) {
        int64_t i = v < rows.count ? v : v - rows.count;
        bool negative = regression ? v != i : type != MERCER_ONE_CLASS && rows.targets[i] < 0;
        double sign = negative ? -1 : 1;
        double bound = rows.weights[i] * (costed ? options->c : 1);
        if (!isfinite(bound))
            return FAIL(context, MERCER_NUMERICAL_ERROR, "C times a row's weight overflows");
        posed->negative[v] = negative;
        (negative ? lower : upper)[v] = sign * bound;
        targets[v] = costed ? rows.targets[i] - posed->level -
                                  (type == MERCER_EPSILON_SVR) * sign * options->epsilon
                            : 0;
    }
    posed->qp = (QuadraticProgram){
        .backend = kernel->float64.backend,
        .float64 = kernel->float64.points,
        .float32 = kernel->float32.points,
        .rows = rows.rows,
        .count = rows.count,
        .copies = 1 + regression,
        .targets = targets,
        .lower = lower,
        .upper = upper,
        .groups = type == MERCER_NU_SVC || type == MERCER_NU_SVR ? posed->negative : NULL,
        .tolerance = tolerance,
        .max_steps = (int64_t)fmin(options->max_steps, 1e18),
        .shrinking = options->shrinking};
    return MERCER_OK;
}

/* Fills the first variables of each sign to their bounds, until they hold their share. */
static mercer_status start_from_nu(mercer_context *context, const mercer_svm_options *options,
                                   Posed *posed) {
    const QuadraticProgram *qp = &posed->qp;
    int64_t variables = qp->copies * qp->count;
    double room[2] = {0};
    for (int64_t v = 0; v < variables; v++)
        room[posed->negative[v]] += qp->upper[v] - qp->lower[v];
    double share = options->nu * (room[0] + room[1]) / (qp->groups ? 2 * qp->copies : 1);
    if (qp->groups && share > fmin(room[0], room[1]) * (1 + 4 * DBL_EPSILON))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the specified nu is infeasible: it is %g, but the sizes of two classes allow "
                    "at most %g",
                    options->nu, 2 * fmin(room[0], room[1]) / (room[0] + room[1]));
    double left[2] = {share, share};
    for (int64_t v = 0; v < variables; v++) {
        double amount = fmin(left[posed->negative[v]], qp->upper[v] - qp->lower[v]);
        left[posed->negative[v]] -= amount;
        posed->beta[v] = posed->negative[v] ? -amount : amount;
    }
    return MERCER_OK;
}

/* Clips the guess to the bounds, and empties variables of the heavier sign until the sum is 0. */
static void start_from_guess(const double *guess, Posed *posed) {
    const QuadraticProgram *qp = &posed->qp;
    int64_t variables = qp->copies * qp->count;
    double excess = 0;
    for (int64_t v = 0; v < variables; v++) {
        posed->beta[v] = fmin(fmax(guess[v % qp->count], qp->lower[v]), qp->upper[v]);
        excess += posed->beta[v];
    }
    for (int64_t v = 0; v < variables; v++) {
        if (posed->beta[v] * excess <= 0)
            continue;
        double amount = fabs(posed->beta[v]) < fabs(excess) ? posed->beta[v] : excess;
        posed->beta[v] -= amount;
        excess -= amount;
    }
}

/* Goes on from the present solution, and counts the steps of both solves. */
static mercer_status solve_further(mercer_context *context, Posed *posed, QpReport *report) {
    int64_t steps = report->steps;
    TRY(qp_solve(context, &posed->qp, posed->beta, NULL, report));
    report->steps += steps;
    return MERCER_OK;
}

/* A nu-SVC's decisions are divided by its margin, so its gap must be small beside that. Returns the
 * margin through *margin, or 0 if none can be told from the gap. */
static mercer_status find_margin(mercer_context *context, Posed *posed, QpReport *report,
                                 double *margin) {
    QuadraticProgram *qp = &posed->qp;
    double tolerance = qp->tolerance;
    for (int attempt = 0;; attempt++) {
        *margin = (report->offsets[1] - report->offsets[0]) / 2;
        if (report->gap <= tolerance * *margin || report->gap > qp->tolerance || attempt == 3)
            break;
        qp->tolerance = fmax(tolerance * *margin / 2, qp->tolerance / 1000);
        /* Where none has shown yet there may be none, and then the solver would only crawl. */
        qp->max_rounds = *margin > report->gap ? 0 : ROUNDS_WITHOUT_MARGIN + qp->count;
        TRY(solve_further(context, posed, report));
    }
    *margin = *margin > report->gap ? *margin : 0;
    return MERCER_OK;
}

/* One class has no targets to give the gap a unit. Where the kernel's values are small, the gap
 * must be small beside the threshold. */
static mercer_status match_small_units(mercer_context *context, Posed *posed, QpReport *report) {
    QuadraticProgram *qp = &posed->qp;
    double size = fmax(fabs(report->offsets[0]), report->gap);
    /* A threshold that steps have driven down into the gap is truly 0. */
    bool vanished = report->steps > 0 && size < 4 * report->gap;
    if (vanished || report->gap > qp->tolerance || report->gap <= 10 * qp->tolerance * size)
        return MERCER_OK;
    qp->tolerance *= size;
    qp->max_rounds = ROUNDS_WITHOUT_MARGIN + qp->count;
    return solve_further(context, posed, report);
}

static mercer_status fit(mercer_context *context, Arena *scratch, const SharedKernel *kernel,
                         const mercer_svm_options *options, MachineRows rows, const double *guess,
                         Machine *machine) {
    Posed posed;
    TRY(pose(context, scratch, kernel, options, rows, &posed));
    const QuadraticProgram *qp = &posed.qp;
    if (options->type != MERCER_C_SVC && options->type != MERCER_EPSILON_SVR)
        TRY(start_from_nu(context, options, &posed));
    else if (guess)
        start_from_guess(guess, &posed);
    QpReport *report = &machine->report;
    TRY(qp_solve(context, qp, posed.beta, NULL, report));
    if (options->type == MERCER_ONE_CLASS)
        TRY(match_small_units(context, &posed, report));

    double margin = 1;
    if (options->type == MERCER_NU_SVC)
        TRY(find_margin(context, &posed, report, &margin));
    machine->degenerate = margin == 0;
    double scale = machine->degenerate ? 1 : 1 / margin;
    report->gap *= scale;
    /* A gap that comes out small means nothing where K's rounding swamps the decisions. */
    if (options->type != MERCER_ONE_CLASS && scale * report->rounding > 100 * options->tolerance)
        report->gap = fmax(report->gap, scale * report->rounding);
    report->objective *= scale * scale;
    machine->converged = report->gap <= options->tolerance;
    machine->intercept =
        posed.level + scale * (report->offsets[0] + report->offsets[qp->groups != NULL]) / 2;
    /* Rows on the boundary belong inside, so that no more than a share nu lies outside. */
    if (options->type == MERCER_ONE_CLASS)
        machine->intercept += report->gap + 1e-13 * fabs(machine->intercept);
    for (int64_t i = 0; i < rows.count; i++) {
        double beta = posed.beta[i] + (qp->copies == 2 ? posed.beta[rows.count + i] : 0);
        machine->coefficients[i] = scale * beta;
        machine->support_count += beta != 0;
        machine->bounded_count += fabs(beta) == qp->upper[i] - qp->lower[i];
    }
    return MERCER_OK;
}

mercer_status machine_fit(mercer_context *context, Arena *arena, const SharedKernel *kernel,
                          const mercer_svm_options *options, MachineRows rows, const double *guess,
                          Machine *machine) {
    *machine = (Machine){0};
    ALLOCATE(context, arena, machine->coefficients, rows.count);
    Arena scratch = {0};
    return arena_finish(&scratch, fit(context, &scratch, kernel, options, rows, guess, machine));
}

static mercer_status decide(mercer_context *context, Arena *arena, const Basis *all,
                            MachineRows own, const Machine *machine, const int64_t *rows,
                            Matrix out) {
    int64_t *support;
    double *coefficients;
    ALLOCATE(context, arena, support, own.count);
    ALLOCATE(context, arena, coefficients, own.count);
    int64_t count = 0;
    for (int64_t i = 0; i < own.count; i++) {
        support[count] = own.rows[i];
        coefficients[count] = machine->coefficients[i];
        count += machine->coefficients[i] != 0;
    }
    matrix_fill(out, 0);
    if (count == 0 || out.rows == 0)
        return MERCER_OK;
    const Points *x, *y;
    TRY(all->backend->select(context, arena, all->points, rows, out.rows, &x));
    TRY(all->backend->select(context, arena, all->points, support, count, &y));
    return all->backend->multiply(context, x, y, mercer_matrix_float64(coefficients, count, 1),
                                  out);
}

mercer_status machine_decide(mercer_context *context, const SharedKernel *kernel, MachineRows own,
                             const Machine *machine, const int64_t *rows, int64_t count,
                             double *decisions) {
    Arena arena = {0};
    TRY(arena_finish(&arena, decide(context, &arena, &kernel->float64, own, machine, rows,
                                    mercer_matrix_float64(decisions, count, 1))));
    for (int64_t i = 0; i < count; i++)
        decisions[i] += machine->intercept;
    return MERCER_OK;
}

static mercer_status hold_out(mercer_context *context, Arena *arena, const SharedKernel *kernel,
                              const mercer_svm_options *options, MachineRows all,
                              const uint8_t *folds, int fold, double *coefficients,
                              double *decisions) {
    int64_t *rows, *held;
    double *targets, *weights, *start, *values;
    ALLOCATE(context, arena, rows, all.count);
    ALLOCATE(context, arena, held, all.count);
    ALLOCATE(context, arena, targets, all.count);
    ALLOCATE(context, arena, weights, all.count);
    ALLOCATE(context, arena, start, all.count);
    ALLOCATE(context, arena, values, all.count);
    MachineRows rest = {0, rows, targets, weights};
    for (int64_t i = 0; i < all.count; i++) {
        if (folds[i] == fold) {
            held[i - rest.count] = all.rows[i];
            continue;
        }
        rows[rest.count] = all.rows[i];
        targets[rest.count] = all.targets[i];
        weights[rest.count] = all.weights[i];
        start[rest.count++] = coefficients[i];
    }
    Machine machine;
    TRY(machine_fit(context, arena, kernel, options, rest, start, &machine));
    TRY(machine_decide(context, kernel, rest, &machine, held, all.count - rest.count, values));
    for (int64_t i = 0; i < all.count; i++) {
        coefficients[i] = folds[i] == fold ? 0 : *machine.coefficients++;
        if (folds[i] == fold)
            decisions[i] = *values++;
    }
    return MERCER_OK;
}

mercer_status machine_hold_out(mercer_context *context, const SharedKernel *kernel,
                               const mercer_svm_options *options, MachineRows rows,
                               const uint8_t *folds, int fold, double *coefficients,
                               double *decisions) {
    Arena arena = {0};
    return arena_finish(&arena, hold_out(context, &arena, kernel, options, rows, folds, fold,
                                         coefficients, decisions));
}
