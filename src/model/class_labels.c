/* Finds a classifier's classes among those of new rows. */
#include "base/words.h"
#include "io/cell.h"
#include "model/svm/svm.h"

static const double UNSEEN_CLASS = -DBL_MAX;

typedef struct Label {
    const char *name; /* or NULL */
    double number;    /* or NaN */
} Label;

static Label named_label(const char *name) {
    double number;
    bool exact = cell_parse(name, '.', false, &number) == CELL_NUMBER && fabs(number) < 0x1p53;
    return (Label){name, exact ? number : NAN};
}

/* A name that is spelled the same goes before one that only means the same. */
static double find_class(const Label *known, Matrix classes, Label label) {
    double found = UNSEEN_CLASS;
    for (int64_t c = 0; c < classes.columns; c++) {
        bool alike =
            label.name && known[c].name && words_compare_loosely(label.name, known[c].name) == 0;
        if (alike && words_compare_exactly(label.name, known[c].name) == 0)
            return matrix_get(classes, 0, c);
        if (alike || label.number == known[c].number)
            found = matrix_get(classes, 0, c);
    }
    return found;
}

static mercer_status match(mercer_context *context, Arena *arena, const mercer_model *model,
                           Matrix y, const mercer_classes *given, Matrix out, int64_t *unseen) {
    Matrix classes = *state_find_array(&model->state, "classes");
    const char *const *names = mercer_model_class_names(model);
    bool texts = json_object_get(model->state.metadata, "class_names") != NULL;
    Label *known;
    ALLOCATE(context, arena, known, classes.columns);
    for (int64_t c = 0; c < classes.columns; c++)
        known[c] = texts ? named_label(names[c]) : (Label){NULL, matrix_get(classes, 0, c)};

    bool indexed = given->names && !given->values;
    double *found;
    ALLOCATE(context, arena, found, indexed ? given->count : 0);
    for (int64_t g = 0; indexed && g < given->count; g++) {
        REQUIRE(context, given->names[g]);
        found[g] = find_class(known, classes, named_label(given->names[g]));
    }
    for (int64_t i = 0; i < y.rows; i++) {
        double label = matrix_get(y, i, 0);
        if (indexed && !is_whole_below(label, given->count))
            return FAIL(context, MERCER_INVALID_ARGUMENT, "y holds %g, which is not a class",
                        label);
        label = indexed ? found[(int64_t)label] : find_class(known, classes, (Label){NULL, label});
        *unseen += label == UNSEEN_CLASS;
        matrix_set(out, i, 0, label);
    }
    return MERCER_OK;
}

mercer_status mercer_model_match_classes(mercer_context *context, const mercer_model *model,
                                         const mercer_matrix *y, const mercer_classes *classes,
                                         const mercer_matrix *out, int64_t *unseen) {
    REQUIRE(context, classes);
    REQUIRE(context, unseen);
    if (mercer_model_class_count(model) == 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "only a classifier has classes");
    TRY(matrix_check_dense(context, "y", y));
    TRY(matrix_check_output(context, "y", y, y->rows, 1));
    TRY(matrix_check_output(context, "out", out, y->rows, 1));
    *unseen = 0;
    Arena arena = {0};
    return arena_finish(&arena, match(context, &arena, model, *y, classes, *out, unseen));
}
