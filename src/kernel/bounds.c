/* Where the search for each free parameter starts, and how far it may go. All of it follows the
 * data's units. */
#include "kernel/binding.h"

#include <math.h>

/* Bounds, as multiples of the start that the data suggests. */
static const double LONGEST_LENGTH = 1e5, LONGEST_PERIOD = 10, WIDEST_SHAPE = 1e4;
static const double LEAST_AMPLITUDE = 1e-10, GREATEST_AMPLITUDE = 1e4;

/* Of the spacing: neighbouring points are then unrelated. */
static const double SHORTEST_LENGTH = 0.1;

/* The ratio between the lengths of like terms, which could not part if they started equal. */
static const double STAGGER = 6;

/* The room that the data's bounds leave around a written start or bound, as a factor. */
static const double ROOM = 100;

static bool is_periodic(const KernelType *type) {
    return type->embedding == EMBED_CIRCLE;
}

/* The size of these is only a guess, or depends on the data's origin. */
static bool has_unsure_size(const KernelType *type) {
    return type->statistic == STATISTIC_DOT || type->statistic == STATISTIC_CALLBACK;
}

static bool has_length(const Term *term) {
    const ParameterType *type = term->parameters[SLOT_TRANSFORM].type;
    return type && type->start == START_SPREAD;
}

static bool reads_same_columns(const Term *a, const Term *b, int64_t available) {
    bool same = term_width(a, available) == term_width(b, available);
    for (int64_t j = 0; same && j < term_width(a, available); j++)
        same = term_column(a, j) == term_column(b, j);
    return same;
}

/* Counts the like terms to the left of one, and returns whether it is under the node. A length that
 * multiplies a periodic kernel is the time its pattern lasts, and is like no other. */
static bool count_like(const Node *node, const Term *term, int64_t available, bool seasonal,
                       int *count) {
    if (&node->term == term) {
        *count = seasonal ? 0 : *count;
        return true;
    }
    if (node_is_leaf(node))
        *count += !seasonal && has_length(&node->term) &&
                  reads_same_columns(&node->term, term, available);
    seasonal = node->kind == NODE_PRODUCT && node_count_leaves(node, is_periodic) > 0;
    for (const Node *child = node->children; child; child = child->next)
        if (count_like(child, term, available, seasonal, count))
            return true;
    return false;
}

static double least_spacing(const Survey *survey, const Term *term, int64_t column) {
    if (column != ALL_COLUMNS)
        return survey->spacings[column];
    double least = INFINITY;
    for (int64_t j = 0; j < term_width(term, survey->data->x.columns); j++)
        least = fmin(least, survey->spacings[term_column(term, j)]);
    return least;
}

static void set_range(FreeParameter *item, double lowest, double highest) {
    item->low = item->natural + log(lowest);
    item->high = item->natural + log(highest);
}

/* `natural` is in the parameter's own spelling, which may fall as the length grows. */
static void bound_length(FreeParameter *item, Form form, double spacing, int earlier) {
    double length = item->natural / item->stretch - (form == FORM_SQUARED_RATE ? M_LN2 / 2 : 0);
    double shortest = fmin(log(SHORTEST_LENGTH * spacing) - length, -log(ROOM));
    double ends[] = {item->stretch * shortest, item->stretch * log(LONGEST_LENGTH)};
    item->low = item->natural + fmin(ends[0], ends[1]);
    item->high = item->natural + fmax(ends[0], ends[1]);
    item->natural += item->stretch * fmax(shortest / 2, -earlier * log(STAGGER));
}

static void bound_by_data(const Binding *binding, const Survey *survey, const Place *place,
                          int earlier, FreeParameter *item) {
    const ParameterType *type = place_parameter(place)->type;
    if (type->start == START_SPREAD) {
        bound_length(item, type->form, least_spacing(survey, place->term, item->column), earlier);
    } else if (item->role == ROLE_PERIOD) {
        item->span = item->natural;
        set_range(item, 1 / ROOM, LONGEST_PERIOD);
        item->low = fmin(item->low, log(least_spacing(survey, place->term, item->column)));
    } else if (item->role == ROLE_AMPLITUDE) {
        bool unsure = node_count_leaves(binding->root, has_unsure_size) > 0;
        set_range(item, LEAST_AMPLITUDE, GREATEST_AMPLITUDE / (unsure ? LEAST_AMPLITUDE : 1));
    } else {
        set_range(item, 1 / WIDEST_SHAPE, WIDEST_SHAPE);
    }
}

static void apply_written(const Place *place, FreeParameter *item) {
    Value written = place->written;
    if (written.freedom == VALUE_START) {
        item->start = log(written.number);
        item->low = fmin(item->low, item->start - log(ROOM));
        item->high = fmax(item->high, item->start + log(ROOM));
    }
    bool has_low = value_has_bounds(written) && written.low > 0;
    bool has_high = value_has_bounds(written) && isfinite(written.high);
    item->low = has_low    ? log(written.low)
                : has_high ? fmin(item->low, log(written.high / ROOM))
                           : item->low;
    item->high = has_high  ? log(written.high)
                 : has_low ? fmax(item->high, item->low + log(ROOM))
                           : item->high;
    item->low = fmax(item->low, log(place_parameter(place)->type->range->low));
    item->natural = fmin(fmax(item->natural, item->low), item->high);
    if (written.freedom != VALUE_START)
        item->start = item->natural;
}

/* Where the data has no start to offer, as for a constant column, the resolved value stands in. */
static mercer_status find_naturals(mercer_context *context, Arena *arena, Survey *survey,
                                   const FreeParameters *parameters) {
    const Parameter *current = NULL;
    double *starts = NULL;
    for (int64_t k = 0; k < parameters->count; k++) {
        const Place *place = &parameters->binding->places[k];
        if (!starts || place_parameter(place) != current) {
            current = place_parameter(place);
            ALLOCATE(context, arena, starts, current->count);
            TRY(start_values(context, arena, survey, place->term, current, starts));
        }
        double natural = log(starts[place->index]);
        bool offered =
            isfinite(natural) && (current->type->start != START_DEFAULT || current->type->tuned);
        parameters->items[k].natural = offered ? natural : log(*place_number(place));
    }
    return MERCER_OK;
}

mercer_status bounds_choose(mercer_context *context, Arena *arena, const KernelData *data,
                            double variance, const FreeParameters *parameters) {
    if (data->x.rows == 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "there are no rows to tune the kernel on");
    const Binding *binding = parameters->binding;
    Survey survey = {.data = data};
    TRY(survey_measure(context, arena, &survey));
    TRY(find_naturals(context, arena, &survey, parameters));
    amplitudes_start(parameters, &survey, variance);
    int earlier = 0;
    for (int64_t k = 0; k < parameters->count; k++) {
        const Place *place = &binding->places[k];
        FreeParameter *item = &parameters->items[k];
        if (item->role == ROLE_LENGTH || item->role == ROLE_PERIOD)
            TRY(survey_measure_spacings(context, arena, &survey));
        if (k == 0 || item->term != item[-1].term) {
            earlier = 0;
            count_like(binding->root, place->term, binding->column_count, false, &earlier);
        }
        bound_by_data(binding, &survey, place, earlier, item);
        apply_written(place, item);
    }
    return MERCER_OK;
}
