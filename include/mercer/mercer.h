/* Mercer: kernel methods in C. This header includes the whole API. */
#ifndef MERCER_MERCER_H
#define MERCER_MERCER_H

#include <mercer/auto.h>
#include <mercer/check.h>
#include <mercer/context.h>
#include <mercer/encoding.h>
#include <mercer/evidence.h>
#include <mercer/features.h>
#include <mercer/gp.h>
#include <mercer/kernel.h>
#include <mercer/kernel_ridge.h>
#include <mercer/libsvm.h>
#include <mercer/linear.h>
#include <mercer/matrix.h>
#include <mercer/model.h>
#include <mercer/options.h>
#include <mercer/output.h>
#include <mercer/repair.h>
#include <mercer/svm.h>
#include <mercer/table.h>
#include <mercer/validation.h>

#endif
