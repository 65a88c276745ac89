/* What every public header needs: the version, linkage and status codes. */
#ifndef MERCER_API_H
#define MERCER_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MERCER_VERSION "0.1.0"

#ifdef __cplusplus
#define MERCER_API extern "C" __attribute__((visibility("default")))
#else
#define MERCER_API extern __attribute__((visibility("default")))
#endif

/* After any status but MERCER_OK, mercer_context_message names the cause. */
typedef enum mercer_status {
    MERCER_OK = 0,
    MERCER_INVALID_ARGUMENT, /* a bad shape, value, option or expression */
    MERCER_OUT_OF_MEMORY,    /* over the memory budget, or an allocation failed */
    MERCER_IO_ERROR,         /* the system could not read or write a file */
    MERCER_BAD_FILE,         /* a file's content is damaged or not understood */
    MERCER_NUMERICAL_ERROR,  /* overflow, or no method could solve the problem */
    MERCER_CANCELLED         /* a callback asked to stop */
} mercer_status;

/* The version of the library that is running, as in MERCER_VERSION. */
MERCER_API const char *mercer_version(void);

/* The instruction set that the tile engine runs: "baseline", "avx2", "avx512" or "neon". It is the
 * CPU's best, unless the environment variable MERCER_ISA names another; NULL if that cannot run. */
MERCER_API const char *mercer_instruction_set(void);

#endif
