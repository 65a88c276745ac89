#include "model/svm/lengths.h"

#include "base/sparse.h"

#include <math.h>

/* Beyond this, sparse columns are counts of words or the like, in one unit. */
enum {
    MOST_SPARSE_LENGTHS = 2000
};

typedef struct Tally {
    double candidate, lead; /* of Boyer and Moore's majority vote, among the non-zeros */
    double nonzero_weight, candidate_weight;
} Tally;

static double weight_of(const KernelData *data, int64_t row) {
    return data->weights ? data->weights[row] : 1;
}

static void vote(Tally *tally, double value, double weight) {
    tally->nonzero_weight += weight;
    tally->lead += value == tally->candidate ? weight : -weight;
    if (tally->lead < 0) {
        tally->candidate = value;
        tally->lead = -tally->lead;
    }
}

/* A column that leaves its usual value in only a share p of the rows has a small deviation, and
 * dividing by that would blow those rows up. Its variance is to count for 4 p (1 - p) of a
 * column's, which gives a rare indicator the same unit as a balanced one. */
static mercer_status find_shares(mercer_context *context, Arena *arena, const KernelData *data,
                                 double *shares) {
    Tally *tallies;
    ALLOCATE(context, arena, tallies, data->x.columns);
    double total = 0;
    for (int64_t i = 0; i < data->x.rows; i++) {
        total += weight_of(data, i);
        FOR_NONZEROS (data->x, i, entry)
            vote(&tallies[entry.column], entry.value, weight_of(data, i));
    }
    for (int64_t i = 0; i < data->x.rows; i++)
        FOR_NONZEROS (data->x, i, entry)
            if (entry.value == tallies[entry.column].candidate)
                tallies[entry.column].candidate_weight += weight_of(data, i);
    for (int64_t j = 0; j < data->x.columns; j++) {
        double unusual = fmin(tallies[j].nonzero_weight, total - tallies[j].candidate_weight);
        double p = fmin(fmax(unusual / total, DBL_EPSILON), 0.5);
        shares[j] = 4 * p * (1 - p);
    }
    return MERCER_OK;
}

static bool follows_its_column(const FreeParameter *item) {
    return item->role == ROLE_LENGTH && item->column != ALL_COLUMNS && item->start == item->natural;
}

/* Each term's lengths keep its typical distance as it was. */
static void apply_shares(const FreeParameters *parameters, const double *shares) {
    FreeParameter *end = parameters->items + parameters->count;
    for (FreeParameter *first = parameters->items, *next; first < end; first = next) {
        double sum = 0, count = 0;
        for (next = first; next < end && next->term == first->term; next++) {
            sum += follows_its_column(next) ? shares[next->column] : 0;
            count += follows_its_column(next);
        }
        for (FreeParameter *item = first; item < next; item++)
            if (follows_its_column(item))
                item->start += item->stretch * log(sum / count / shares[item->column]) / 2;
    }
}

mercer_status lengths_find(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                           KernelData *data, Lengths *lengths) {
    *lengths = (Lengths){.kernel = kernel};
    data->length_per_column &= !matrix_is_sparse(data->x) || data->x.columns <= MOST_SPARSE_LENGTHS;
    TRY(free_parameters_find(context, arena, kernel, data, (FreeOptions){0}, &lengths->parameters));
    for (int64_t k = 0; k < lengths->parameters.count; k++)
        lengths->open |= lengths->parameters.items[k].role == ROLE_LENGTH;
    if (!lengths->open)
        return MERCER_OK;
    double *shares;
    ALLOCATE(context, arena, shares, data->x.columns);
    TRY(find_shares(context, arena, data, shares));
    apply_shares(&lengths->parameters, shares);
    return MERCER_OK;
}

mercer_status lengths_kernel(mercer_context *context, Arena *arena, const Lengths *lengths,
                             const KernelData *data, double stretch, const mercer_kernel **kernel) {
    if (!lengths->open)
        return kernel_resolve(context, arena, lengths->kernel, data, kernel);
    double *theta;
    ALLOCATE(context, arena, theta, lengths->parameters.count);
    for (int64_t k = 0; k < lengths->parameters.count; k++) {
        const FreeParameter *item = &lengths->parameters.items[k];
        theta[k] = fmin(fmax(item->start + item->stretch * log(stretch), item->low), item->high);
    }
    return free_parameters_kernel(context, arena, &lengths->parameters, theta, kernel);
}
