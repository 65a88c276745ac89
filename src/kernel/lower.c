/* From a resolved tree to the program that the tile engine runs. */
#include "kernel/tree.h"

#include <math.h>

typedef struct Lowering {
    mercer_context *context;
    Arena *arena;
    int64_t column_count;
    Leaf *leaves;
    Instruction *instructions;
    Program *program;
    const Term **sources;
} Lowering;

static mercer_status lower_transform(Lowering *lowering, const Term *term, double scale,
                                     Leaf *leaf) {
    const Parameter *parameter = &term->parameters[SLOT_TRANSFORM];
    int64_t count = term->mixing || parameter->count == 1 ? parameter->count : leaf->depth;
    double *factors = NULL;
    ALLOCATE(lowering->context, lowering->arena, factors, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t column = leaf->embedding == EMBED_CIRCLE ? i / 2 : i;
        factors[i] = term->mixing ? scale * term->mixing[i]
                                  : divide_by_length(scale, parameter_number(parameter, column),
                                                     parameter->type->form);
        if (!isfinite(factors[i]))
            return FAIL(lowering->context, MERCER_NUMERICAL_ERROR,
                        "%s of %s makes the kernel too narrow: its scale overflows",
                        parameter->type->name, term->type->name);
    }
    *(term->mixing ? &leaf->mixing : &leaf->scales) = factors;
    leaf->scale_count = term->mixing ? 0 : count;
    return MERCER_OK;
}

static mercer_status lower_columns(Lowering *lowering, const Term *term, Leaf *leaf) {
    int64_t count = term_width(term, lowering->column_count);
    int64_t *columns = NULL;
    if (term->columns)
        ALLOCATE(lowering->context, lowering->arena, columns, count);
    for (int64_t j = 0; columns && j < count; j++)
        columns[j] = term_column(term, j);
    leaf->columns = columns;
    leaf->column_count = leaf->depth = count;
    if (leaf->embedding != EMBED_CIRCLE)
        return MERCER_OK;

    double *periods = NULL;
    ALLOCATE(lowering->context, lowering->arena, periods, count);
    for (int64_t j = 0; j < count; j++)
        periods[j] = parameter_number(&term->parameters[SLOT_PERIOD], j);
    leaf->periods = periods;
    leaf->depth = 2 * count;
    return MERCER_OK;
}

static double constant(const Term *term, Slot slot) {
    return term->parameters[slot].type ? parameter_number(&term->parameters[slot], 0) : 0;
}

static void emit(Lowering *lowering, const Term *source, Instruction instruction) {
    if (lowering->sources)
        lowering->sources[lowering->program->instruction_count] = source;
    lowering->instructions[lowering->program->instruction_count++] = instruction;
}

static mercer_status lower_term(Lowering *lowering, const Term *term) {
    TRY(term_check_width(lowering->context, term, lowering->column_count));
    const KernelType *type = term->type;
    Program *program = lowering->program;
    program->known_mercer &= type->mercer;
    emit(lowering, term, (Instruction){OPERATION_LEAF, .leaf = program->leaf_count});

    Leaf *leaf = &lowering->leaves[program->leaf_count++];
    *leaf = (Leaf){.embedding = type->embedding,
                   .statistic = type->statistic,
                   .profile = type->profile,
                   .a = constant(term, SLOT_A),
                   .b = constant(term, SLOT_B),
                   .c = constant(term, SLOT_C),
                   .callback = term->callback,
                   .user = term->user};
    double scale = type->scale;
    if (type->adjust)
        type->adjust(leaf, &scale);
    if (kernel_type_reads_columns(type))
        TRY(lower_columns(lowering, term, leaf));
    if (term->parameters[SLOT_TRANSFORM].type)
        TRY(lower_transform(lowering, term, scale, leaf));
    return MERCER_OK;
}

static bool is_factor(const Node *parent, const Node *child) {
    return parent->kind == NODE_PRODUCT && child->kind == NODE_NUMBER;
}

/* The tiles that a node needs at once, when the child that needs most goes first (Sethi and
 * Ullman's order). That child is left in *first, if there is one. */
static int count_tiles(const Node *node, const Node **first) {
    int most = 0;
    int second = 0;
    *first = node->children;
    for (const Node *child = node->children; child; child = child->next) {
        const Node *unused = NULL;
        int tiles = is_factor(node, child) ? 0 : count_tiles(child, &unused);
        second = (int)max_int64(second, min_int64(tiles, most));
        if (tiles > most) {
            most = tiles;
            *first = child;
        }
    }
    return (int)max_int64(most, second + 1);
}

static mercer_status lower_node(Lowering *lowering, const Node *node) {
    if (node_is_leaf(node))
        return lower_term(lowering, &node->term);
    const Node *first = NULL;
    count_tiles(node, &first);
    TRY(lower_node(lowering, first));
    Operation operation = node->kind == NODE_SUM ? OPERATION_ADD : OPERATION_MULTIPLY;
    for (const Node *child = node->children; child; child = child->next) {
        if (child == first)
            continue;
        if (is_factor(node, child)) {
            emit(lowering, &child->term,
                 (Instruction){OPERATION_SCALE, .factor = constant(&child->term, SLOT_A)});
        } else {
            TRY(lower_node(lowering, child));
            emit(lowering, NULL, (Instruction){.operation = operation});
        }
    }
    return MERCER_OK;
}

mercer_status node_lower(mercer_context *context, Arena *arena, const Node *root,
                         int64_t column_count, Program *program, const Term **sources) {
    int64_t terms = node_count_leaves(root, NULL);
    Lowering lowering = {context, arena, column_count, .program = program, .sources = sources};
    ALLOCATE(context, arena, lowering.leaves, terms);
    ALLOCATE(context, arena, lowering.instructions, 2 * terms - 1);
    const Node *first = NULL;
    *program = (Program){.leaves = lowering.leaves,
                         .instructions = lowering.instructions,
                         .stack_depth = count_tiles(root, &first),
                         .known_mercer = true};
    return lower_node(&lowering, root);
}

mercer_status program_lower(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                            int64_t column_count, Program *program) {
    return node_lower(context, arena, kernel->root, column_count, program, NULL);
}
