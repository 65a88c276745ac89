#include "base/sparse.h"
#include "io/libsvm_model.h"
#include "io/printer.h"

/* Nothing is printed for a NULL list. */
static void print_list(Printer *printer, const char *key, const double *list, int64_t count) {
    if (!list)
        return;
    print_text(printer, key);
    for (int64_t i = 0; i < count; i++) {
        print_text(printer, " ");
        print_number(printer, list[i], EXACT, "");
    }
    print_text(printer, "\n");
}

static void print_header(Printer *printer, const LibsvmModel *model) {
    mercer_libsvm_kernel kernel = model->kernel;
    int64_t pairs = libsvm_pair_count(model);
    print_text(printer, "svm_type ");
    print_text(printer, LIBSVM_TYPES[model->type]);
    print_text(printer, "\nkernel_type ");
    print_text(printer, LIBSVM_KERNELS[kernel.type]);
    print_text(printer, "\n");
    if (kernel.type == MERCER_LIBSVM_POLYNOMIAL)
        print_list(printer, "degree", &(double){kernel.degree}, 1);
    if (libsvm_uses_gamma(kernel))
        print_list(printer, "gamma", &kernel.gamma, 1);
    if (libsvm_uses_coef0(kernel))
        print_list(printer, "coef0", &kernel.coef0, 1);
    print_list(printer, "nr_class", &(double){(double)model->class_count}, 1);
    print_list(printer, "total_sv", &(double){(double)model->coefficients.rows}, 1);
    print_list(printer, "rho", model->rho, pairs);
    print_list(printer, "label", model->labels, model->class_count);
    print_list(printer, "probA", model->a, pairs);
    print_list(printer, "probB", model->b, pairs);
    print_list(printer, "nr_sv", model->counts, model->class_count);
    print_text(printer, "SV\n");
}

mercer_status mercer_libsvm_model_write(mercer_context *context, const mercer_libsvm_model *model,
                                        mercer_output *output) {
    REQUIRE(context, model);
    Printer printer = {context, output};
    print_header(&printer, model);
    for (int64_t i = 0; i < model->coefficients.rows; i++) {
        for (int64_t j = 0; j < model->coefficients.columns; j++)
            print_number(&printer, matrix_get(model->coefficients, i, j), EXACT, " ");
        FOR_NONZEROS (model->vectors, i, entry)
            print_pair(&printer, entry.column, entry.value, EXACT);
        print_text(&printer, "\n");
    }
    return printer_flush(&printer);
}

mercer_status mercer_libsvm_write_predictions(mercer_context *context,
                                              const mercer_libsvm_model *model,
                                              const mercer_matrix *predictions,
                                              mercer_output *output) {
    REQUIRE(context, model);
    TRY(matrix_check_dense(context, "predictions", predictions));
    Printer printer = {context, output};
    int64_t width = predictions->columns;
    if (width > 1)
        print_list(&printer, "labels", model->labels, model->class_count);
    for (int64_t i = 0; i < predictions->rows; i++)
        for (int64_t j = 0; j < width; j++)
            print_number(&printer, matrix_get(*predictions, i, j), j ? FEW_DIGITS : MANY_DIGITS,
                         j + 1 < width ? " " : "\n");
    return printer_flush(&printer);
}
