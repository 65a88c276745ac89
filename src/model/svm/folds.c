#include "model/svm/folds.h"

#include "base/random.h"
#include "base/tasks.h"
#include "model/svm/probability.h"

#include <math.h>

enum {
    ENOUGH_HELD_OUT = 8000, /* units, to tell settings apart */
    LEAST_SAMPLED = 100     /* of a class */
};

/* The loss for classes is the error rate, blurred over decisions this near 0, plus some of the
 * cross-entropy at the best of a few slopes. That shows the way where errors cannot tell settings
 * apart, so its share falls as their noise does: with the root of the number of rows. */
static const double BLUR = 0.1, ENTROPY_SHARE = 6;
static const double SLOPES[] = {0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8};

enum {
    SLOPE_COUNT = sizeof SLOPES / sizeof *SLOPES
};

static int64_t row_count(const Classes *classes) {
    return classes->starts[classes->count];
}

static mercer_status add_tables(mercer_context *context, Arena *arena, Folded *folded) {
    int64_t rows = row_count(&folded->classes), width = max_int64(folded->classes.count - 1, 1);
    TRY(mercer_context_check_memory(
        context, (folded->fold_count + 3) * (double)(rows * width) * sizeof(double), "the search"));
    for (int fold = 0; fold < folded->fold_count; fold++) {
        TRY(matrix_allocate(context, arena, MERCER_FLOAT64, rows, width,
                            &folded->coefficients[fold]));
        matrix_fill(folded->coefficients[fold], 0);
    }
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, rows, width, &folded->decisions));
    matrix_fill(folded->decisions, NAN);
    return MERCER_OK;
}

typedef struct Load {
    int64_t rows[SVM_FOLDS];
} Load;

/* The fold with least of the class, and among those with least of all. */
static int lightest_fold(const Load *own, const Load *all, int count) {
    int best = 0;
    for (int fold = 1; fold < count; fold++)
        if (own->rows[fold] != own->rows[best] ? own->rows[fold] < own->rows[best]
                                               : all->rows[fold] < all->rows[best])
            best = fold;
    return best;
}

mercer_status folded_deal(mercer_context *context, Arena *arena, Matrix x, const Classes *classes,
                          const Groups *units, Folded *folded) {
    int count = (int)min_int64(units->count, SVM_FOLDS);
    int64_t enough = divide_up(ENOUGH_HELD_OUT * (int64_t)count, units->count);
    *folded = (Folded){x, *classes, .fold_count = (int)min_int64(count, enough)};
    int64_t *class_of, *order;
    Load *loads, all = {0};
    ALLOCATE(context, arena, folded->folds, x.rows);
    ALLOCATE(context, arena, class_of, x.rows);
    ALLOCATE(context, arena, loads, classes->count);
    for (int64_t c = 0; c < classes->count; c++)
        for (int64_t k = classes->starts[c]; k < classes->starts[c + 1]; k++)
            class_of[classes->rows[k]] = c;
    Random random = random_stream(context, RANDOM_FOLDS, 0);
    TRY(random_subset(context, arena, &random, units->count, units->count, &order));
    for (int64_t u = 0; u < units->count; u++) {
        Selection rows = group_rows(units, order[u]);
        int fold = lightest_fold(&loads[class_of[selected(rows, 0)]], &all, count);
        all.rows[fold] += rows.count;
        for (int64_t k = 0; k < rows.count; k++) {
            folded->folds[selected(rows, k)] = (uint8_t)fold;
            loads[class_of[selected(rows, k)]].rows[fold]++;
        }
    }
    return add_tables(context, arena, folded);
}

mercer_status folded_sample(mercer_context *context, Arena *arena, const Folded *all, int64_t rows,
                            Folded *sample) {
    const Classes *from = &all->classes;
    int64_t most = rows + from->count * (LEAST_SAMPLED + 1), *sources, count = 0;
    double share = (double)rows / (double)row_count(from);
    *sample = (Folded){.classes = {from->count, from->labels}};
    Classes *to = &sample->classes;
    ALLOCATE(context, arena, to->starts, to->count + 1);
    ALLOCATE(context, arena, to->rows, most);
    ALLOCATE(context, arena, to->targets, most);
    ALLOCATE(context, arena, to->weights, most);
    ALLOCATE(context, arena, sample->folds, most);
    ALLOCATE(context, arena, sources, most);
    for (int64_t c = 0; c < from->count; c++) {
        int64_t size = from->starts[c + 1] - from->starts[c], *chosen;
        double due = share * (double)size;
        int64_t taken = min_int64(size, max_int64((int64_t)due, LEAST_SAMPLED));
        Random random = random_stream(context, RANDOM_SAMPLE_ROWS, c);
        TRY(random_subset(context, arena, &random, size, taken, &chosen));
        for (int64_t i = 0; i < taken; i++, count++) {
            int64_t k = from->starts[c] + chosen[i];
            sources[count] = from->rows[k];
            to->rows[count] = count;
            to->targets[count] = from->targets[k];
            to->weights[count] = from->weights[k] * due / (double)taken;
            sample->folds[count] = all->folds[from->rows[k]];
            sample->fold_count = (int)max_int64(sample->fold_count, sample->folds[count] + 1);
        }
        to->starts[c + 1] = count;
    }
    TRY(matrix_gather(context, arena, all->x, (Selection){sources, count},
                      select_all(all->x.columns), &sample->x));
    return add_tables(context, arena, sample);
}

typedef struct Round {
    const Folded *folded;
    const SharedKernel *kernel;
    const mercer_svm_options *options;
    double shrink; /* from the last coefficients to a start */
} Round;

static mercer_status hold_out(mercer_context *context, Arena *arena, void *shared, int64_t task) {
    const Round *round = shared;
    const Folded *folded = round->folded;
    const Classes *classes = &folded->classes;
    int fold = (int)(task % folded->fold_count);
    int64_t both[2], held = 0;
    MachineRows rows;
    pair_classes(classes, task / folded->fold_count, both);
    TRY(pair_rows(context, arena, classes, task / folded->fold_count, &rows));
    uint8_t *folds;
    double *coefficients, *decisions;
    ALLOCATE(context, arena, folds, rows.count);
    ALLOCATE(context, arena, coefficients, rows.count);
    ALLOCATE(context, arena, decisions, rows.count);
    for (int64_t i = 0; i < rows.count; i++) {
        folds[i] = folded->folds[rows.rows[i]];
        held += folds[i] == fold;
        coefficients[i] = round->shrink * *pair_entry(classes, both, folded->coefficients[fold], i);
    }
    if (held > 0 && held < rows.count)
        TRY(machine_hold_out(context, round->kernel, round->options, rows, folds, fold,
                             coefficients, decisions));
    for (int64_t i = 0; i < rows.count; i++) {
        *pair_entry(classes, both, folded->coefficients[fold], i) = coefficients[i];
        if (folds[i] == fold)
            *pair_entry(classes, both, folded->decisions, i) = decisions[i];
    }
    return MERCER_OK;
}

typedef struct Sums {
    double weight, loss, right, entropies[SLOPE_COUNT];
} Sums;

/* A row is right if its class wins all its pairs, so no other machine need see it. */
static void add_row(const Folded *folded, int64_t own, int64_t k, Sums *sums) {
    const double *decisions = matrix_address(folded->decisions, k, 0);
    double weight = folded->classes.weights[k], margin = INFINITY;
    sums->weight += weight;
    if (folded->classes.count == 1) {
        sums->loss += weight * pow(*decisions - folded->classes.targets[k], 2);
        return;
    }
    for (int64_t j = 0; j < folded->decisions.columns; j++)
        margin = fmin(margin, j < own ? decisions[j] : -decisions[j]);
    sums->right += margin > 0 ? weight : 0;
    sums->loss += weight / (1 + exp(margin / BLUR));
    for (int s = 0; s < SLOPE_COUNT; s++)
        sums->entropies[s] += weight * surprise(SLOPES[s] * margin);
}

static Verdict judge(const Folded *folded) {
    const Classes *classes = &folded->classes;
    Sums sums = {0};
    for (int64_t c = 0; c < classes->count; c++)
        for (int64_t k = classes->starts[c]; k < classes->starts[c + 1]; k++)
            if (folded->folds[classes->rows[k]] < folded->fold_count)
                add_row(folded, c, k, &sums);
    sort_numbers(sums.entropies, SLOPE_COUNT);
    double share = ENTROPY_SHARE / sqrt((double)row_count(classes));
    double loss = (sums.loss + share * sums.entropies[0]) / sums.weight;
    return (Verdict){loss, classes->count == 1 ? sqrt(loss) : sums.right / sums.weight};
}

mercer_status folded_try(mercer_context *context, Folded *folded, const SharedKernel *kernel,
                         const mercer_svm_options *options, Verdict *verdict) {
    Round round = {folded, kernel, options, options->c < folded->c ? options->c / folded->c : 1};
    int64_t k = folded->classes.count, rows = row_count(&folded->classes);
    folded->c = options->c;
    mercer_status status = run_tasks(context, hold_out, &round, pair_count(k) * folded->fold_count,
                                     machine_flops(kernel, min_int64(rows, 2 * rows / k)));
    bool infeasible = status == MERCER_INVALID_ARGUMENT && options->type == MERCER_NU_SVC;
    *verdict = status == MERCER_OK ? judge(folded) : (Verdict){INFINITY, NAN};
    return infeasible ? MERCER_OK : status;
}
