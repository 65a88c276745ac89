/* The inside of a kernel: a tree of sums and products over terms. */
#ifndef MERCER_KERNEL_TREE_H
#define MERCER_KERNEL_TREE_H

#include "kernel/catalog.h"

enum {
    MAX_NESTING = 32, /* of parentheses; it bounds every recursion over a tree */
    MAX_TERMS = 256,  /* numbers included */
    MAX_TEXT_BYTES = 256 << 20,
    UNKNOWN_COLUMN = -1
};

typedef enum Freedom {
    VALUE_FIXED,   /* 2 */
    VALUE_START,   /* ~2, or ~2 in 0.1..10 */
    VALUE_BOUNDED, /* 0.1..10, which has no number yet */
} Freedom;

typedef struct Value {
    Freedom freedom;
    double number, low, high;
} Value;

static inline bool value_has_bounds(Value value) {
    return value.low < value.high;
}

typedef struct Parameter {
    const ParameterType *type; /* as it was spelled, or NULL if it was omitted */
    Value *values;             /* one, or one for each column, or a row-major matrix */
    int64_t count;
    int64_t width; /* the columns that a list or matrix is for; 0 for a single number */
} Parameter;

typedef struct Column {
    const char *name; /* NULL if chosen by index */
    int64_t index;    /* UNKNOWN_COLUMN until the name is looked up */
} Column;

typedef struct Term {
    const KernelType *type;
    Column *columns; /* NULL for all of them */
    int64_t column_count;
    bool ard;
    Parameter parameters[SLOT_COUNT];
    double *mixing; /* the factor of `cov`, kept so that lowering need not repeat it */
    mercer_kernel_callback callback;
    void *user;
} Term;

typedef enum NodeKind {
    NODE_TERM,
    NODE_NUMBER, /* a `const` term, written as its value alone */
    NODE_SUM,
    NODE_PRODUCT
} NodeKind;

/* Sums and products have two or more children, so a long chain makes a shallow tree. */
typedef struct Node {
    NodeKind kind;
    const char *label; /* or NULL */
    struct Node *children, *next;
    Term term;
} Node;

/* Resolving keeps the shape of the tree, and makes every value fixed. To learn what may be tuned,
 * walk the original beside the result. */
struct mercer_kernel {
    Arena arena;
    Node *root;
    const char *text;
};

static inline bool node_is_leaf(const Node *node) {
    return node->kind == NODE_TERM || node->kind == NODE_NUMBER;
}

/* The number of columns that a term reads from data that has `available`. */
static inline int64_t term_width(const Term *term, int64_t available) {
    return term->columns ? term->column_count : available;
}

/* Where the j-th of them is in the data. */
static inline int64_t term_column(const Term *term, int64_t j) {
    return term->columns ? term->columns[j].index : j;
}

/* The number for the j-th of them. */
static inline double parameter_number(const Parameter *parameter, int64_t j) {
    return parameter->values[parameter->width ? j : 0].number;
}

/* Fails unless the term's columns exist among `available`, and its lists have one entry each. */
mercer_status term_check_width(mercer_context *context, const Term *term, int64_t available);

/* Points *text, unless it is NULL, at a copy in the arena. */
mercer_status text_detach(mercer_context *context, Arena *arena, const char **text);

mercer_status node_copy(mercer_context *context, Arena *arena, const Node *node, Node **copy);

/* Makes *left the sum or product of itself and `right`, using up both. */
mercer_status node_join(mercer_context *context, Arena *arena, NodeKind kind, Node **left,
                        Node *right);

/* The leaves under a node whose kernel passes the test, or all of them for a NULL test. */
int node_count_leaves(const Node *node, bool (*test)(const KernelType *type));

/* Fails if the text would pass MAX_NESTING or MAX_TEXT_BYTES. */
mercer_status node_print(mercer_context *context, Arena *arena, const Node *node,
                         const char **text);

/* program_lower for a tree. `sources`, unless NULL, receives the term behind each instruction that
 * has one. There are fewer instructions than twice the leaves. */
mercer_status node_lower(mercer_context *context, Arena *arena, const Node *root,
                         int64_t column_count, Program *program, const Term **sources);

/* Sets the root of a kernel in its arena, and may set its text. */
typedef mercer_status (*KernelBuilder)(mercer_context *context, const void *source,
                                       mercer_kernel *kernel);

/* Builds a kernel and checks the rules for a whole tree. *kernel is NULL after a failure. */
mercer_status kernel_create(mercer_context *context, KernelBuilder build, const void *source,
                            mercer_kernel **kernel);

/* The same, owned by the arena. */
mercer_status kernel_create_in(mercer_context *context, Arena *arena, KernelBuilder build,
                               const void *source, const mercer_kernel **kernel);

#endif
