/* Every positive semi-definite matrix is a Gram matrix: K = F F', with as many columns as its
 * numerical rank. Rows that span K serve as landmarks, so a new point enters through its
 * similarities to them. */
#include "gram/features/landmarks.h"
#include "gram/operator.h"
#include "gram/product.h"
#include "gram/verdict.h"
#include "solve/pivoted.h"
#include "solve/spectral.h"

/* Gives the share of an entry that may be rounding. */
static mercer_status require_valid(mercer_context *context, Arena *arena, const MapSource *source,
                                   Matrix x, double *rounding) {
    Matrix k = x;
    if (source->program->instruction_count > 1 || !kernel_is_precomputed(source->kernel)) {
        Basis basis;
        TRY(basis_prepare(context, arena, source->program, x, MERCER_FLOAT64, &basis));
        TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, x.rows, &k));
        TRY(basis_gram(context, &basis, NULL, k));
    }
    *rounding = arithmetic_rounding(precision_of_entries(k));
    Finding finding;
    TRY(judge_matrix(context, arena, k, (Rounding){.arithmetic = *rounding}, &finding));
    if (finding.verdict == MERCER_VALID)
        *rounding = 0;
    if (finding.verdict != MERCER_NOT_A_KERNEL)
        return MERCER_OK;
    if (finding.witness.weights)
        context_set_message(context, "indefinite: c'Kc is %.3g for some c of length 1",
                            finding.witness.value);
    else
        describe_asymmetry(context, k, finding.asymmetry);
    return FAIL(context, MERCER_INVALID_ARGUMENT,
                "no features have K as their Gram matrix, as it is %s; repair it first, with "
                "`mercer repair` or KernelRepair",
                context->message);
}

static mercer_status fit(mercer_context *context, Arena *arena, const MapSource *source,
                         const KernelData *data, const FeatureOptions *options) {
    (void)options;
    int64_t n = data->x.rows;
    double rounding = 0;
    TRY(mercer_context_check_memory(context, 1.5 * sizeof(double) * (double)n * (double)n,
                                    "factoring K"));
    if (!source->program->known_mercer) {
        Arena scratch = {0};
        TRY(arena_finish(&scratch, require_valid(context, &scratch, source, data->x, &rounding)));
    }
    Operator k;
    const Basis *basis;
    Pivoted pivoted;
    TRY(progress_begin(context, "factoring K"));
    TRY(gram_operator_computed(context, arena, source->program, data->x, &k, &basis));
    TRY(pivoted_factor(context, arena, &k, fmax(spectral_noise(n, 16), 4 * rounding), &pivoted));
    TRY(state_set(context, source->state, "rank", json_integer(pivoted.rank)));

    /* A map has at least one feature: for K = 0, that is 0. */
    Selection rows = {pivoted.rows, max_int64(pivoted.rank, 1)};
    Matrix landmarks, saved;
    TRY(landmarks_save(context, arena, source, data->x, rows, &landmarks));
    TRY(state_add_array(context, source->state, "normalization", rows.count, rows.count, &saved));
    matrix_set(saved, 0, 0, 0);
    return pivoted.rank ? k.backend->copy(context, pivoted.whitener, saved) : MERCER_OK;
}

static mercer_status open_eigen(mercer_context *context, const MapSource *source, FeatureMap *map) {
    TRY(landmarks_open(context, source, map));
    map->stem = "eigen";
    return MERCER_OK;
}

const FeatureMethod EIGEN_METHOD = {.approximate = true, .fit = fit, .open = open_eigen};
