/* The tuner as a public call. */
#include "gram/operator.h"
#include "gram/symmetry.h"
#include "model/model.h"
#include "model/tuning/tuning.h"
#include "solve/cholesky_update.h"
#include "solve/likelihood.h"

#include <math.h>
#include <mercer/evidence.h>
#include <string.h>

static mercer_status check_noise(mercer_context *context, const mercer_evidence_problem *given) {
    for (int64_t i = 0; given->row_noise && i < given->x.rows; i++)
        if (!(given->row_noise[i] >= 0) || isinf(given->row_noise[i]))
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "the noise of row %" PRId64 " is %g, but must be finite and at least 0", i,
                        given->row_noise[i]);
    if (!(given->free_noise >= 0) || isinf(given->free_noise))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "free_noise is %g, but must be finite and at least 0", given->free_noise);
    double greatest = given->greatest_noise == 0 ? INFINITY : given->greatest_noise;
    if (!(given->least_noise >= 0 && given->least_noise < greatest))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the noise's bounds are %g and %g, but must rise from at least 0",
                    given->least_noise, greatest);
    return MERCER_OK;
}

static mercer_status accept(mercer_context *context, Arena *arena,
                            const mercer_evidence_problem *given, TuningProblem *problem) {
    REQUIRE(context, given->kernel);
    TRY(dataset_check(context, &(mercer_dataset){.x = given->x, .y = given->y}));
    TRY(check_noise(context, given));
    if (kernel_is_precomputed(given->kernel))
        TRY(check_symmetric(context, given->x));
    *problem = (TuningProblem){.kernel = given->kernel,
                               .data.x = given->x,
                               .y = given->y,
                               .noise = {given->row_noise, given->free_noise > 0, given->free_noise,
                                         given->least_noise, given->greatest_noise},
                               .literal = true};
    FreeParameters parameters;
    TRY(free_parameters_find(context, arena, given->kernel, &problem->data, (FreeOptions){0},
                             &parameters));
    int64_t count = parameters.count + problem->noise.fitted;
    if (count != given->parameter_count)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "parameter_count is %" PRId64 ", but the problem has %" PRId64
                    " free parameters",
                    given->parameter_count, count);
    return MERCER_OK;
}

static mercer_status evaluate(mercer_context *context, Arena *arena,
                              const mercer_evidence_problem *given, double *log_evidence,
                              double *gradient) {
    TuningProblem problem;
    TuningPoint point;
    TRY(accept(context, arena, given, &problem));
    TRY(progress_begin(context, "finding the evidence"));
    TRY(tuning_evaluate(context, arena, &problem, NULL, gradient != NULL, &point));
    *log_evidence = point.log_evidence;
    if (gradient)
        memcpy(gradient, point.gradient, (size_t)point.parameter_count * sizeof *gradient);
    return progress_end(context);
}

mercer_status mercer_evidence_evaluate(mercer_context *context,
                                       const mercer_evidence_problem *problem, double *log_evidence,
                                       double *gradient) {
    REQUIRE(context, problem);
    REQUIRE(context, log_evidence);
    Arena arena = {0};
    return arena_finish(&arena, evaluate(context, &arena, problem, log_evidence, gradient));
}

static mercer_status maximise(mercer_context *context, Arena *arena,
                              const mercer_evidence_problem *given, int restarts, double *theta,
                              Tuning *tuning) {
    TuningProblem problem;
    TRY(accept(context, arena, given, &problem));
    TRY(progress_begin(context, "tuning"));
    TRY(tuning_run(context, arena, &problem,
                   (TuningEffort){.rows = INT64_MAX, .restarts = restarts}, tuning));
    memcpy(theta, tuning->theta, (size_t)tuning->parameter_count * sizeof *theta);
    return progress_end(context);
}

mercer_status mercer_evidence_maximise(mercer_context *context,
                                       const mercer_evidence_problem *problem, int restarts,
                                       double *theta, double *log_evidence, bool *converged) {
    REQUIRE(context, problem);
    REQUIRE(context, theta);
    REQUIRE(context, log_evidence);
    REQUIRE(context, converged);
    if (restarts < 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "restarts is %d, but must be at least 0",
                    restarts);
    Arena arena = {0};
    Tuning tuning = {0};
    TRY(arena_finish(&arena, maximise(context, &arena, problem, restarts, theta, &tuning)));
    *log_evidence = tuning.log_evidence;
    *converged = tuning.converged;
    return MERCER_OK;
}

static mercer_status evaluate_gram(mercer_context *context, Arena *arena,
                                   const mercer_evidence_problem *given, double *log_evidence,
                                   const Matrix *out) {
    int64_t n = given->x.rows;
    Operator k, noisy;
    Cholesky factor;
    Likelihood likelihood;
    bool definite;
    TRY(mercer_context_check_memory(context, cholesky_bytes(n, MERCER_FLOAT64), "the evidence"));
    TRY(matrix_operator(context, arena, given->x, &k));
    if (given->row_noise)
        TRY(operator_with_noise(context, arena, &k, given->row_noise, &noisy));
    TRY(progress_begin(context, "finding the evidence"));
    TRY(cholesky_factor(context, arena, given->row_noise ? &noisy : &k, MERCER_FLOAT64, &factor,
                        &definite));
    likelihood.log_evidence = -INFINITY;
    if (definite)
        TRY(likelihood_evaluate(context, arena, &factor, given->y, (Matrix){.rows = n},
                                &likelihood));
    *log_evidence = likelihood.log_evidence;
    if (out && definite) {
        double *precisions;
        ALLOCATE(context, arena, precisions, n);
        TRY(likelihood_differentiate(context, &likelihood, &factor, precisions));
        TRY(cholesky_to_square(context, &factor, *out));
        matrix_mirror_lower(*out);
    } else if (out) {
        matrix_fill(*out, 0);
    }
    return progress_end(context);
}

mercer_status mercer_evidence_of_gram(mercer_context *context,
                                      const mercer_evidence_problem *problem, double *log_evidence,
                                      const mercer_matrix *out) {
    REQUIRE(context, problem);
    REQUIRE(context, log_evidence);
    TRY(dataset_check(context, &(mercer_dataset){.x = problem->x, .y = problem->y}));
    TRY(check_noise(context, problem));
    TRY(check_symmetric(context, problem->x));
    if (out)
        TRY(matrix_check_output(context, "out", out, problem->x.rows, problem->x.rows));
    Arena arena = {0};
    return arena_finish(&arena, evaluate_gram(context, &arena, problem, log_evidence, out));
}
