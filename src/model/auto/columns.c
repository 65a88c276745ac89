/* What each column's own values suggest: its unit, what is wild for it, and how to unskew it. All
 * of these follow the column's units and origin. */
#include "io/cell.h"
#include "model/auto/auto.h"

enum {
    SKEW_QUANTILES = 500,
    SKEW_BISECTIONS = 30,
    BULK_TRIM = 10, /* the bulk lacks this share of the values at each end: a tenth */
    WILD_RANGES = 3 /* a wild value lies this many times their range beyond the others */
};

static const double NOTABLE_SKEW = 0.75;

/* Two levels then lie as far apart as the ends of a number's usual range, however rare they are. */
static const double INDICATOR_UNIT = 0.6;

/* A column that hardly ever changes has a tiny deviation, and must not swamp the others. */
static const double LEAST_UNIT_OF_RANGE = 0.1;

typedef struct Sorted {
    const double *values;
    int64_t count;
} Sorted;

static double range_of(Sorted s) {
    return s.values[s.count - 1] - s.values[0];
}

/* Grows the bulk outward, the nearer side first, until the next value on each side is wild. */
static Sorted tame_part(Sorted s) {
    const double *v = s.values;
    int64_t low = s.count / BULK_TRIM, high = s.count - 1 - low;
    while (high - low + 1 < s.count) {
        double below = low > 0 ? v[low] - v[low - 1] : INFINITY;
        double above = high + 1 < s.count ? v[high + 1] - v[high] : INFINITY;
        if (v[high] > v[low] && fmin(below, above) > WILD_RANGES * (v[high] - v[low]))
            break;
        if (low > 0 && below <= above)
            low--;
        else
            high++;
    }
    return (Sorted){v + low, high - low + 1};
}

static double skew_of(Sorted s, Transform transform) {
    Feature feature = {.centre = transform.centre, .scale = transform.scale};
    int64_t count = min_int64(s.count, SKEW_QUANTILES);
    double values[SKEW_QUANTILES] = {0}, mean, deviation, skew = 0;
    for (int64_t k = 0; k < count; k++)
        values[k] = feature_transform(&feature, s.values[(2 * k + 1) * s.count / (2 * count)]);
    matrix_column_moments(mercer_matrix_float64(values, count, 1), NULL, &mean, &deviation);
    for (int64_t k = 0; k < count && deviation > 0; k++)
        skew += pow((values[k] - mean) / deviation, 3) / (double)count;
    return skew;
}

/* Logarithmic in the distance from the crowded end, just enough to leave no skew. It stays linear
 * over the nearest twentieth of the values, or a pile at that end would drive the scale to 0. */
static Transform unskew(Sorted s) {
    double skew = skew_of(s, (Transform){0});
    if (!(fabs(skew) > NOTABLE_SKEW))
        return (Transform){0};
    int64_t step = skew > 0 ? 1 : -1, piled = 0;
    const double *end = s.values + (skew > 0 ? 0 : s.count - 1);
    while (end[piled * step] == *end)
        piled++;
    double least = fabs(end[(piled + (s.count - piled) / 20) * step] - *end), most = range_of(s);
    if (least == most)
        return (Transform){0};
    for (int k = 0; k < SKEW_BISECTIONS; k++) {
        double middle = sqrt(least) * sqrt(most);
        *(skew_of(s, (Transform){*end, middle}) * skew > 0 ? &most : &least) = middle;
    }
    return (Transform){*end, least};
}

static Forms survey(Feature *feature, Matrix column, double *values) {
    Sorted all = {values, 0};
    for (int64_t i = 0; i < column.rows; i++)
        if (!isnan(matrix_get(column, i, 0)))
            values[all.count++] = matrix_get(column, i, 0);
    sort_numbers(values, all.count);
    if (all.count == 0 || range_of(all) == 0)
        return (Forms){0};
    Sorted tame = tame_part(all);
    double median = values[(all.count - 1) / 2] / 2 + values[all.count / 2] / 2;
    feature->if_missing = feature->if_unknown = median;
    feature->low = fmax(values[0] - WILD_RANGES * range_of(tame), -DBL_MAX);
    feature->high = fmin(values[all.count - 1] + WILD_RANGES * range_of(tame), DBL_MAX);
    Transform plain = {median, tame.count < all.count ? range_of(tame) : 0};
    return (Forms){plain, unskew(tame)};
}

void auto_columns_set(const Columns *columns, int64_t k, bool unskewed) {
    Feature *feature = &columns->map->features[k];
    Transform transform = unskewed ? columns->forms[k].unskewed : columns->forms[k].plain;
    feature->centre = transform.centre;
    feature->scale = transform.scale;

    Matrix x = matrix_columns(columns->x, k, 1);
    double low = INFINITY, high = -INFINITY, mean, unit;
    for (int64_t i = 0; i < x.rows; i++) {
        double given = matrix_get(columns->table, i, (int64_t)feature->column);
        double value = encoding_value(columns->map, feature, given);
        matrix_set(x, i, 0, value);
        low = fmin(low, value);
        high = fmax(high, value);
    }
    matrix_column_moments(x, NULL, &mean, &unit);
    if (columns->scaling == MERCER_SCALE_AUTO)
        unit = feature->shows == SHOWS_NUMBER
                   ? fmax(unit, LEAST_UNIT_OF_RANGE * high - LEAST_UNIT_OF_RANGE * low)
                   : INDICATOR_UNIT;
    columns->units[k] = unit > 0 && columns->scaling != MERCER_SCALE_NONE ? unit : 1;
    for (int64_t i = 0; i < x.rows; i++)
        matrix_set(x, i, 0, (matrix_get(x, i, 0) - mean) / columns->units[k]);
}

mercer_status auto_columns_begin(mercer_context *context, Arena *arena, Encoding *map, Matrix table,
                                 mercer_scaling scaling, Columns *columns) {
    double *values;
    *columns = (Columns){map, table, .scaling = scaling};
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, table.rows, map->feature_count,
                        &columns->x));
    ALLOCATE(context, arena, columns->forms, map->feature_count);
    ALLOCATE(context, arena, columns->units, map->feature_count);
    ALLOCATE(context, arena, values, table.rows);
    for (int64_t k = 0; k < map->feature_count; k++) {
        Feature *feature = &map->features[k];
        if (scaling == MERCER_SCALE_AUTO && feature->shows == SHOWS_NUMBER)
            columns->forms[k] =
                survey(feature, matrix_columns(table, (int64_t)feature->column, 1), values);
        auto_columns_set(columns, k, false);
        TRY(progress_report(context, (double)k / (double)map->feature_count));
    }
    return matrix_check_input(context, "x, once scaled,", &columns->x);
}

mercer_status auto_note_wild_targets(mercer_context *context, Arena *arena, Matrix y,
                                     const char *const *names, State *state) {
    double *values, example = 0;
    int64_t count = 0, target = 0;
    ALLOCATE(context, arena, values, y.rows);
    for (int64_t j = y.columns - 1; j >= 0; j--) {
        for (int64_t i = 0; i < y.rows; i++)
            values[i] = matrix_get(y, i, j);
        sort_numbers(values, y.rows);
        Sorted tame = tame_part((Sorted){values, y.rows});
        if (tame.count == y.rows)
            continue;
        count += y.rows - tame.count;
        example = values[tame.values > values ? 0 : y.rows - 1];
        target = j;
    }
    if (count == 0)
        return MERCER_OK;
    const char *name = names ? names[target] : "y";
    return state_add_note(context, state,
                          "Targets far beyond the others were fitted as given: %" PRId64
                          ", such as %g in '%.*s'. If they are mistakes, they spoil the fit.",
                          count, example, cell_excerpt(name), name);
}
