/* A greedy search from the simplest kernel upward. It scouts on a small sample, and only the last
 * contenders are tuned on the large one. A kernel replaces another if its evidence is higher by
 * more than its parameters cost. */
#include "model/tuning/search.h"
#include "model/auto/auto.h"

enum {
    FEW_ROWS = 100,
    LEAST_SCOUTED = 400,
    MOST_SCOUTED = 1000,
    LEAST_TUNED = 1500,
    MOST_TUNED = 5000,
    FEW_COLUMNS = 3, /* in which rows lie close enough to show detail that a small sample hides */
    DETAIL_STEPS = 8,
    MOST_LENGTHS = 256,       /* columns that can each have a length */
    MOST_PAIRED_LENGTHS = 64, /* and that can each have two */
    MOST_SINGLE_TRIALS = 8    /* skewed columns that are tried one by one */
};

/* In log evidence: what a useless parameter gains on average, and what it must gain to be kept. */
static const double CHANCE_GAIN = 0.5, PARAMETER_COST = 1.5, CHANGE_COST = 1;

/* More rows favour two terms. So they get a second chance if they trail a little, and one term
 * gets none if it trails far. */
static const double CLOSE = 5, DECISIVE = 40;

typedef struct Candidate {
    Shape shape;
    const mercer_kernel *kernel;
    Tuning tuning;
    double freedom, merit;
} Candidate;

typedef struct Searcher {
    mercer_context *context;
    Arena *arena;
    const Columns *columns;
    TuningProblem problem;
    int64_t rows;      /* of the current sample */
    Sample common;     /* on which all candidates are compared; without blocks until it is drawn */
    int64_t set_count; /* that it was drawn from */
    double progress, horizon;
} Searcher;

/* With Akaike's correction for small samples. What a parameter gains on a sample, beyond chance,
 * it gains several times over on the whole table. */
static double cost_of(const Searcher *searcher, double freedom, int64_t rows) {
    double spare = (double)rows - freedom - 1;
    double share = fmin(1, (double)searcher->rows / (double)searcher->columns->x.rows);
    double each = CHANCE_GAIN + share * (PARAMETER_COST - CHANCE_GAIN);
    return spare > 0 ? each * freedom * (double)rows / spare : INFINITY;
}

/* Gives the search the common blocks from `first` on, with the columns as they now are. */
static mercer_status take_common(const Searcher *searcher, Arena *scratch, int first,
                                 Search *search) {
    search->span = (Span){searcher->progress, searcher->progress};
    for (int b = first; b < searcher->common.block_count; b++)
        TRY(pool_block(searcher->context, scratch, &search->pool, searcher->common.blocks[b].sets,
                       &search->sample.blocks[search->sample.block_count++]));
    return MERCER_OK;
}

/* Each tuning saw neighbourhoods of its own, so its evidence is found again on common ones. */
static mercer_status compare_fairly(Searcher *searcher, Arena *scratch, Search *search,
                                    const Tuning *tuning, double *evidence) {
    mercer_context *context = searcher->context;
    Sample *common = &searcher->common;
    if (common->block_count == 0) {
        searcher->set_count = search->pool.sets.count;
        TRY(pool_sample(context, searcher->arena, &search->pool,
                        min_int64(searcher->rows, searcher->set_count), tuning->relevance, common));
    }
    /* A transform's rounding may have made two rows equal. */
    *evidence = search->pool.sets.count == searcher->set_count ? tuning->log_evidence : -INFINITY;
    if (common->block_count == 1 || *evidence == -INFINITY)
        return MERCER_OK;
    Position position = {.theta = (double *)tuning->theta};
    BlockScore score;
    TRY(take_common(searcher, scratch, 1, search));
    TRY(search_evaluate(context, search, &position, &score));
    *evidence += position.value;
    return MERCER_OK;
}

static mercer_status assess(Searcher *searcher, Arena *scratch, Candidate *candidate) {
    mercer_context *context = searcher->context;
    const Tuning *tuning = &candidate->tuning;
    Search search;
    TRY(search_begin(context, scratch, &searcher->problem, &search));
    candidate->freedom = 0;
    for (int64_t k = 0; k < search.count; k++) {
        const FreeParameter *item = &search.items[k];
        bool off = item->role == ROLE_LENGTH && tuning->theta[k] == free_parameter_longest(item);
        candidate->freedom += off ? 0.5 : 1;
    }
    TRY(compare_fairly(searcher, scratch, &search, tuning, &candidate->merit));
    candidate->merit -= cost_of(searcher, candidate->freedom, tuning->rows);
    return MERCER_OK;
}

static mercer_status reassess(Searcher *searcher, Candidate *candidate) {
    Arena scratch = {0};
    searcher->problem.kernel = candidate->kernel;
    return arena_finish(&scratch, assess(searcher, &scratch, candidate));
}

/* From `start`, if that is not NULL. It may be the candidate itself. */
static mercer_status tune(Searcher *searcher, Shape shape, const Candidate *start,
                          Candidate *candidate) {
    mercer_context *context = searcher->context;
    Candidate made = {.shape = shape};
    TuningEffort effort = {.rows = searcher->rows};
    if (start) {
        effort.warm = &start->tuning;
        effort.least_rows = start->tuning.rows + 1;
    } else if (searcher->columns->x.columns <= FEW_COLUMNS) {
        effort.least_rows = searcher->rows;
    }
    double done = searcher->progress;
    searcher->progress += (searcher->horizon - done) / 4;
    TRY(progress_span(context, done, searcher->progress));
    TRY(shape_kernel(context, searcher->arena, searcher->columns->map, shape, &made.kernel));
    searcher->problem.kernel = made.kernel;
    TRY(tuning_run(context, searcher->arena, &searcher->problem, effort, &made.tuning));
    *candidate = made;
    return reassess(searcher, candidate);
}

/* Tunes a shape, and makes it the best if it is better by the margin. */
static mercer_status challenge(Searcher *searcher, Shape shape, bool warm, double margin,
                               Candidate *best, bool *won) {
    Candidate rival;
    TRY(tune(searcher, shape, warm ? best : NULL, &rival));
    *won = rival.merit > best->merit + margin;
    if (*won)
        *best = rival;
    return MERCER_OK;
}

static bool is_skewed(const Columns *columns, int64_t k) {
    return columns->forms[k].unskewed.scale > 0;
}

/* Sets the skewed features from `first` up to `end`, and returns how many they are. */
static int64_t set_forms(const Columns *columns, int64_t first, int64_t end, bool unskewed) {
    int64_t count = 0;
    for (int64_t k = first; k < end; k++) {
        if (is_skewed(columns, k)) {
            auto_columns_set(columns, k, unskewed);
            count++;
        }
    }
    return count;
}

/* Changes the form of those features, and changes it back unless the evidence agrees. */
static mercer_status try_forms(Searcher *searcher, int64_t first, int64_t end, bool unskewed,
                               Candidate *best, bool *won) {
    *won = false;
    if (set_forms(searcher->columns, first, end, unskewed) == 0)
        return MERCER_OK;
    double margin = unskewed ? CHANGE_COST : -CHANGE_COST;
    TRY(challenge(searcher, best->shape, true, margin, best, won));
    /* A length that suited a column's crowded end may have no slope to climb once that end is
     * spread out, unless many rows still lie within it. */
    if (!*won && unskewed && best->tuning.rows <= FEW_ROWS)
        TRY(challenge(searcher, best->shape, false, margin, best, won));
    if (!*won)
        set_forms(searcher->columns, first, end, !unskewed);
    return MERCER_OK;
}

static mercer_status choose_forms(Searcher *searcher, Candidate *best) {
    int64_t width = searcher->columns->x.columns, skewed = 0;
    for (int64_t k = 0; k < width; k++)
        skewed += is_skewed(searcher->columns, k);
    bool all, won;
    TRY(try_forms(searcher, 0, width, true, best, &all));
    for (int64_t k = 0; k < width && skewed > 1 && skewed <= MOST_SINGLE_TRIALS; k++)
        TRY(try_forms(searcher, k, k + 1, !all, best, &won));
    return MERCER_OK;
}

/* Rougher while that pays, or else smoother. */
static mercer_status choose_family(Searcher *searcher, Candidate *best) {
    Shape shape = best->shape;
    bool won = true;
    while (won && ++shape.first < FAMILY_END)
        TRY(challenge(searcher, shape, true, CHANGE_COST, best, &won));
    shape.first = FAMILY_RBF;
    return best->shape.first == FAMILY_MATERN52
               ? challenge(searcher, shape, true, CHANGE_COST, best, &won)
               : MERCER_OK;
}

/* What one term takes for noise may be detail. This start keeps that term, hands most of its noise
 * to a second one, and scans the second's lengths from long to short. */
static mercer_status start_in_noise(Searcher *searcher, const Candidate *single, Candidate *pair) {
    mercer_context *context = searcher->context;
    Search search;
    Position probe = {0};
    searcher->problem.kernel = pair->kernel;
    TRY(search_begin(context, searcher->arena, &searcher->problem, &search));
    TRY(take_common(searcher, searcher->arena, 0, &search));
    ALLOCATE(context, searcher->arena, probe.theta, search.count);
    double highest = -INFINITY, noise = single->tuning.noise;
    for (int step = 1; step <= DETAIL_STEPS; step++) {
        for (int64_t k = 0; k < search.count; k++) {
            const FreeParameter *item = &search.items[k];
            double theta = k < single->tuning.parameter_count - 1 ? single->tuning.theta[k]
                           : search_is_noise(&search, k)          ? log(noise / 10)
                           : item->role == ROLE_AMPLITUDE         ? log(noise)
                                                                  : item->natural - step * log(3);
            probe.theta[k] = search_clamp(&search, k, theta);
        }
        BlockScore score;
        TRY(search_evaluate(context, &search, &probe, &score));
        if (probe.value > highest) {
            highest = probe.value;
            pair->tuning.noise = search_noise(&search, probe.theta);
            TRY(free_parameters_kernel(context, searcher->arena, &search.parameters, probe.theta,
                                       &pair->tuning.kernel));
        }
    }
    return MERCER_OK;
}

static mercer_status tune_pair(Searcher *searcher, Shape shape, const Candidate *single,
                               Candidate *pair) {
    TRY(tune(searcher, shape, NULL, pair));
    if (searcher->columns->x.columns > FEW_COLUMNS || !searcher->problem.noise.fitted)
        return MERCER_OK;
    Candidate rival = *pair;
    TRY(start_in_noise(searcher, single, &rival));
    TRY(tune(searcher, shape, &rival, &rival));
    if (rival.merit > pair->merit)
        *pair = rival;
    return MERCER_OK;
}

/* The best single term; and two, for a broad trend and finer detail. */
static mercer_status scout(Searcher *searcher, Family family, Candidate *single, Candidate *pair) {
    int64_t width = searcher->columns->x.columns;
    Shape shape = {.first = family ? family : FAMILY_MATERN52};
    bool won;
    TRY(tune(searcher, shape, NULL, single));
    shape.per_column = width > 1 && width <= min_int64(MOST_LENGTHS, single->tuning.rows);
    if (shape.per_column)
        TRY(challenge(searcher, shape, false, 0, single, &won));
    searcher->common.block_count = 0; /* the best so far knows better which rows are near */
    TRY(reassess(searcher, single));
    TRY(choose_forms(searcher, single));

    pair->merit = -INFINITY;
    if (family)
        return MERCER_OK;
    TRY(choose_family(searcher, single));
    shape = (Shape){single->shape.first == FAMILY_RBF ? FAMILY_RBF : FAMILY_MATERN52,
                    FAMILY_MATERN32, single->shape.per_column};
    return shape.per_column && width > MOST_PAIRED_LENGTHS
               ? MERCER_OK
               : tune_pair(searcher, shape, single, pair);
}

static int64_t clamp(int64_t count, int64_t least, int64_t most) {
    return min_int64(max_int64(count, least), most);
}

mercer_status auto_search(mercer_context *context, Arena *arena, const Columns *columns,
                          TuningProblem problem, Family family, int64_t rows, Choice *choice) {
    int64_t n = columns->x.rows;
    rows = rows ? rows : clamp(n / 8, LEAST_TUNED, MOST_TUNED);
    int64_t scouted = min_int64(rows, clamp(n / 8, LEAST_SCOUTED, MOST_SCOUTED));
    Searcher searcher = {context, arena, columns, problem, scouted, .horizon = 0.4};
    searcher.problem.data.x = columns->x;
    Candidate single = {0}, pair = {0};
    TRY(scout(&searcher, family, &single, &pair));

    if (n > scouted && rows > scouted) {
        searcher.rows = rows;
        searcher.horizon = 1;
        searcher.common.block_count = 0;
        double lead = pair.merit - single.merit;
        single.merit = pair.merit = -INFINITY;
        if (!(lead > DECISIVE))
            TRY(tune(&searcher, single.shape, &single, &single));
        if (lead > -CLOSE)
            TRY(tune(&searcher, pair.shape, &pair, &pair));
    }
    const Candidate *best = pair.merit > single.merit ? &pair : &single;
    *choice = (Choice){best->tuning, best->freedom, .shape = best->shape};
    return MERCER_OK;
}
