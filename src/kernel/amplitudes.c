/* The factors that set how much of the variance each summand explains. */
#include "kernel/binding.h"
#include "kernel/columns.h"

#include <math.h>

static bool is_constant(const Node *node) {
    return node_is_leaf(node) && node->term.type == CONSTANT_TYPE;
}

static bool is_sum(const Node *node) {
    return node->kind == NODE_SUM;
}

static bool is_fixed_constant(const Node *node) {
    const Parameter *value = &node->term.parameters[SLOT_A];
    return is_constant(node) && value->type && value->values[0].freedom == VALUE_FIXED;
}

/* Whether the node, or a factor of it at any depth, passes the test. */
static bool has_factor(const Node *node, bool (*test)(const Node *)) {
    if (node->kind != NODE_PRODUCT)
        return test(node);
    for (const Node *child = node->children; child; child = child->next)
        if (has_factor(child, test))
            return true;
    return false;
}

static mercer_status prepend_amplitude(mercer_context *context, Arena *arena, Node *node) {
    if (node->kind != NODE_PRODUCT) {
        Node *inner;
        ALLOCATE(context, arena, inner, 1);
        *inner = (Node){.kind = node->kind, .term = node->term};
        *node = (Node){NODE_PRODUCT, node->label, .children = inner, .next = node->next};
    }
    Node *number;
    Value *value;
    ALLOCATE(context, arena, number, 1);
    ALLOCATE(context, arena, value, 1);
    *value = (Value){VALUE_BOUNDED, .high = INFINITY};
    *number = (Node){NODE_NUMBER, .next = node->children, .term.type = CONSTANT_TYPE};
    number->term.parameters[SLOT_A] = (Parameter){CONSTANT_TYPE->parameters[0], value, .count = 1};
    node->children = number;
    return MERCER_OK;
}

/* `scaled` tells that something else sets the node's overall size. Then a sum's first summand
 * stays as it is, and the others get amplitudes relative to it. */
static mercer_status insert(mercer_context *context, Arena *arena, Node *node, bool scaled) {
    if (has_factor(node, is_fixed_constant))
        return MERCER_OK;
    if (node->kind == NODE_SUM) {
        for (Node *child = node->children; child; child = child->next)
            TRY(insert(context, arena, child, scaled && child == node->children));
        return MERCER_OK;
    }
    scaled |= has_factor(node, is_constant);
    for (Node *child = node->children; child; child = child->next) {
        if (has_factor(child, is_sum)) {
            TRY(insert(context, arena, child, scaled));
            scaled = true;
        }
    }
    return scaled ? MERCER_OK : prepend_amplitude(context, arena, node);
}

mercer_status amplitudes_insert(mercer_context *context, Arena *arena, Node *root) {
    return insert(context, arena, root, false);
}

static double mean_square(const Survey *survey, const Term *term) {
    int64_t width = term_width(term, survey->data->x.columns);
    double total = 0;
    for (int64_t j = 0; j < width; j++) {
        int64_t column = term_column(term, j);
        double weight =
            term->mixing ? term->parameters[SLOT_TRANSFORM].values[j * (width + 1)].number : 1;
        total += weight * (pow(survey->means[column], 2) + pow(survey->deviations[column], 2));
    }
    return total;
}

/* Roughly the mean of k(x, x). */
static double term_size(const Survey *survey, const Term *term) {
    const KernelType *type = term->type;
    const Parameter *own = term->parameters;
    if (type == CONSTANT_TYPE)
        return parameter_number(&own[SLOT_A], 0);
    if (type->statistic == STATISTIC_STORED) {
        Matrix k = survey->data->x;
        double trace = 0;
        for (int64_t i = 0; i < min_int64(k.rows, k.columns); i++)
            trace += matrix_get(k, i, i);
        return trace / (double)k.rows;
    }
    if (type->statistic != STATISTIC_DOT || type->embedding == EMBED_UNIT ||
        type->profile == PROFILE_TANH)
        return 1;
    if (type->profile == PROFILE_IDENTITY)
        return mean_square(survey, term);
    return pow(parameter_number(&own[SLOT_A], 0) * mean_square(survey, term) +
                   parameter_number(&own[SLOT_B], 0),
               parameter_number(&own[SLOT_C], 0));
}

static double node_size(const Survey *survey, const Node *node) {
    if (node_is_leaf(node))
        return term_size(survey, &node->term);
    double size = node->kind == NODE_PRODUCT;
    for (const Node *child = node->children; child; child = child->next)
        size = is_sum(node) ? size + node_size(survey, child) : size * node_size(survey, child);
    return size;
}

static double least_summand(const Survey *survey, const Node *node) {
    if (node_is_leaf(node))
        return term_size(survey, &node->term);
    double least = is_sum(node) ? node_size(survey, node) : 1;
    for (const Node *child = node->children; child; child = child->next) {
        double size = least_summand(survey, child);
        if (!is_sum(node))
            least *= size;
        else if (size > 0 && !is_constant(child))
            least = fmin(least, size);
    }
    return least;
}

mercer_status kernel_imbalance(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                               const KernelData *data, bool centred, double *ratio) {
    *ratio = 1;
    if (node_is_leaf(kernel->root))
        return MERCER_OK;
    Survey survey = {.data = data};
    TRY(survey_measure(context, arena, &survey));
    for (int64_t j = 0; centred && j < data->x.columns; j++)
        survey.means[j] = 0;
    TRY(kernel_resolve(context, arena, kernel, data, &kernel));
    double least = least_summand(&survey, kernel->root);
    *ratio = least > 0 ? node_size(&survey, kernel->root) / least : 1;
    return MERCER_OK;
}

/* The first free amplitude under a node, or -1. */
static int64_t find_amplitude(const FreeParameters *parameters, const Node *node) {
    for (int64_t k = 0; is_constant(node) && k < parameters->count; k++)
        if (parameters->binding->places[k].term == &node->term)
            return k;
    int64_t found = -1;
    for (const Node *child = node->children; child && found < 0; child = child->next)
        found = find_amplitude(parameters, child);
    return found;
}

/* Sets the free amplitudes under a node to bring it near a size. */
static void resize(const FreeParameters *parameters, const Survey *survey, const Node *node,
                   double size) {
    int64_t k = find_amplitude(parameters, node);
    if (k < 0)
        return;
    if (node_is_leaf(node)) {
        size = isnormal(size) && size > 0 ? size : 1;
        *place_number(&parameters->binding->places[k]) = size;
        parameters->items[k].natural = log(size);
    } else if (is_sum(node)) {
        double count = 0;
        for (const Node *child = node->children; child; child = child->next)
            count++;
        for (const Node *child = node->children; child; child = child->next)
            resize(parameters, survey, child, size / count);
    } else {
        /* The factor that has the first amplitude makes up for all the others. */
        const Node *carrier = NULL;
        for (const Node *child = node->children; child; child = child->next) {
            if (find_amplitude(parameters, child) == k) {
                carrier = child;
                continue;
            }
            resize(parameters, survey, child, 1);
            size /= node_size(survey, child);
        }
        if (carrier)
            resize(parameters, survey, carrier, size);
    }
}

void amplitudes_start(const FreeParameters *parameters, const Survey *survey, double variance) {
    resize(parameters, survey, parameters->binding->root, variance);
}
