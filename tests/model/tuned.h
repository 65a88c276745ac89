/* Problems for the tuner. */
#ifndef MERCER_TESTS_MODEL_TUNED_H
#define MERCER_TESTS_MODEL_TUNED_H

#include "kernel/expressions.h"
#include "model/tuning/tuning.h"

typedef double (*Signal)(const double *x);

static inline Matrix uniform_matrix(Fixture *fixture, int64_t rows, int64_t columns) {
    Matrix x = random_matrix(fixture, MERCER_FLOAT64, rows, columns);
    for (int64_t i = 0; i < rows * columns; i++)
        matrix_set(x, i / columns, i % columns, draw_uniform(&fixture->draws));
    return x;
}

/* With a constant trend and a fitted noise, whose true standard deviation is `error`. */
static inline TuningProblem posed(Fixture *fixture, const char *kernel, Matrix x, Signal signal,
                                  double error) {
    TuningProblem problem = {parsed(fixture, kernel), .data.x = x,
                             .y = random_matrix(fixture, MERCER_FLOAT64, x.rows, 1),
                             .trend = random_matrix(fixture, MERCER_FLOAT64, x.rows, 1),
                             .noise.fitted = true};
    matrix_fill(problem.trend, 1);
    for (int64_t i = 0; i < x.rows; i++)
        matrix_set(problem.y, i, 0,
                   signal(matrix_address(x, i, 0)) + error * matrix_get(problem.y, i, 0));
    return problem;
}

static inline Tuning tuned(Fixture *fixture, const TuningProblem *problem, TuningEffort effort) {
    Tuning tuning;
    assert_ok(fixture, tuning_run(fixture->context, &fixture->arena, problem, effort, &tuning));
    return tuning;
}

static inline TuningPoint point_at(Fixture *fixture, const TuningProblem *problem,
                                   const double *theta) {
    TuningPoint point;
    assert_ok(fixture,
              tuning_evaluate(fixture->context, &fixture->arena, problem, theta, true, &point));
    return point;
}

static inline double two_columns(const double *x) {
    return sin(5 * x[0]) + x[1] * x[1];
}

#endif
