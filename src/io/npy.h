/* NumPy's .npy format: a magic string, a Python dictionary, and the entries. */
#ifndef MERCER_IO_NPY_H
#define MERCER_IO_NPY_H

#include "io/source.h"

typedef struct Npy {
    int64_t rows, columns;
    size_t start; /* of the entries in the file */
    char kind;    /* 'f', 'i', 'u' or 'b' */
    int size;     /* of an entry */
    bool big_endian, by_column;
} Npy;

/* Whether a source that was just opened is in this format. */
bool npy_recognise(const Source *source);

/* Reads the whole file into the source's `raw`. A vector is a table of one column. */
mercer_status npy_load(mercer_context *context, Source *source, Npy *npy);

double npy_entry(const Source *source, const Npy *npy, int64_t row, int64_t column);

#endif
