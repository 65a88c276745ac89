/* LIBSVM's files, and the work of its three tools. Any file that is read may be gzipped, and "-" is
 * standard input. A fault in one is MERCER_BAD_FILE, with its line. */
#ifndef MERCER_LIBSVM_H
#define MERCER_LIBSVM_H

#include <mercer/svm.h>
#include <mercer/table.h>

#define MERCER_LIBSVM_MAX_INDEX 100000000

/* Data files as tables. mercer_table_open recognises one and reads it whole. It has a column for
 * each index from its base to its highest, and then one of labels. Its inputs are sparse. */

MERCER_API bool mercer_table_is_libsvm(const mercer_table *table);

/* The index of column 0: 1, unless the file has an index 0. */
MERCER_API int64_t mercer_table_index_base(const mercer_table *table);

/* Before the rows are read, gives the table `width` indices from `base`, as another file had.
 * *outside = how many values other than 0 that leaves out. */
MERCER_API mercer_status mercer_table_set_indices(mercer_context *context, mercer_table *table,
                                                  int64_t base, int64_t width, int64_t *outside);

/* The last step of a fit to the table: adds "index_base" and "index_width" to the model. */
MERCER_API mercer_status mercer_libsvm_record(mercer_context *context, const mercer_table *table,
                                              mercer_model *model);

/* mercer_table_set_indices with the model's. One without any takes the table's base. A model from a
 * LIBSVM file has no width of its own, and is widened: so it must not yet be shared. */
MERCER_API mercer_status mercer_libsvm_match(mercer_context *context, mercer_model *model,
                                             mercer_table *table, int64_t *outside);

/* Data as LIBSVM's tools see it: index j is column j of x, which can be of any width. */

typedef struct mercer_libsvm_data mercer_libsvm_data;

/* The caller destroys *data. */
MERCER_API mercer_status mercer_libsvm_data_read(mercer_context *context, const char *path,
                                                 mercer_libsvm_data **data);

/* Sparse x and one column of y, which live as long as the data. */
MERCER_API mercer_dataset mercer_libsvm_dataset(const mercer_libsvm_data *data);

MERCER_API void mercer_libsvm_data_destroy(mercer_libsvm_data *data);

#endif
