/* The automatic fit: from a table as it comes to a Gaussian process with checked error bars.
 *
 * It encodes the table as mercer/encoding.h does, transforms skewed columns, and lets the evidence
 * choose among kernels from one length upward. It then predicts held-out rows, and scales the error
 * bars so that 95% intervals hold 95% of them. */
#ifndef MERCER_AUTO_H
#define MERCER_AUTO_H

#include <mercer/kernel_ridge.h>

typedef struct mercer_auto_options {
    size_t size; /* set by the initialiser, so that later releases can add fields */

    /* The variance of a measurement of weight 1, and then the error bars are not scaled. Default
     * NaN: fitted, and then a new measurement has the rows' median weight. */
    double noise;

    mercer_scaling scale; /* any but the default, MERCER_SCALE_AUTO, rules out transforms */
    bool intercept;       /* default true */
    double tuning_rows;   /* the most distinct rows to tune on. Default NaN: 1500 to 5000 */
} mercer_auto_options;

/* Sets the defaults: mercer_auto_options_init(&options, sizeof options). */
MERCER_API void mercer_auto_options_init(mercer_auto_options *options, size_t size);

MERCER_API const mercer_option *mercer_auto_option_table(void);

/* Fits a model, which the caller destroys. The data's x may hold NaN, and levels. NULL options
 * stand for the defaults. A NULL kernel leaves the choice open; the bare name of rbf or of a Matern
 * kernel fixes only the smoothness; any other is tuned as it is written, on untransformed columns.
 *
 * After tuning, n distinct rows take n^3/3 flops and 4n^2 bytes; that memory is checked first.
 *
 * The model is a Gaussian process, for all of mercer/gp.h. Its report adds "automatic" (what was
 * chosen), "transforms", "validation" (how rows were held out), "validation_rmse",
 * "validation_coverage95", "uncalibrated_coverage95" and "calibration". */
MERCER_API mercer_status mercer_auto_fit(mercer_context *context, const mercer_kernel *kernel,
                                         const mercer_dataset *data,
                                         const mercer_auto_options *options, mercer_model **model);

#endif
