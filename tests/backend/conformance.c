/* Holds the variant of the tile engine that MERCER_ISA names to a long double reference.
 * With --reduced it runs few enough trials for an emulator, where long double is software. */
#include "trial.h"

#include <stdio.h>
#include <string.h>

#define COUNT(array) ((int64_t)(sizeof(array) / sizeof *(array)))

enum {
    SKIPPED = 77,
    COMMON_KERNELS = 5 /* the first references: one for each way of computing a tile */
};

typedef struct Suite {
    Tally tally;
    bool reduced;
} Suite;

static Trial plain(const Reference *reference, int64_t rows, int64_t other_rows, int64_t columns) {
    return (Trial){reference, rows, columns, other_rows, ORDINARY, .width = 1, .threads = 1};
}

static void run_precisions(Suite *suite, Trial trial) {
    trial.input = trial.output = MERCER_FLOAT64;
    trial_run(trial, &suite->tally);
    trial.input = trial.output = MERCER_FLOAT32;
    trial_run(trial, &suite->tally);
}

/* K(x, y) and K(x, x), in both precisions. */
static void run(Suite *suite, Trial trial) {
    run_precisions(suite, trial);
    trial.other_rows = 0;
    run_precisions(suite, trial);
}

static void try_every_kernel(Suite *suite) {
    for (const Reference *reference = REFERENCES; reference->expression; reference++) {
        run(suite, plain(reference, 1, 1, 1));
        run(suite, plain(reference, 9, 18, 3));
        if (suite->reduced)
            continue;
        run(suite, plain(reference, 50, 27, 8));
        run(suite, plain(reference, 11, 17, 129));
        run_precisions(suite, plain(reference, 9, 390, 2));
        run_precisions(suite, plain(reference, 390, 9, 2));
    }
}

static void try_row_counts(Suite *suite) {
    static const int64_t EDGES[] = {1, 4, 8, 16, 24, 48, 192, 384};
    for (int64_t e = 0; e < COUNT(EDGES); e++) {
        for (int64_t rows = max_int64(EDGES[e] - 1, 1); rows <= EDGES[e] + 1; rows++) {
            /* Large or emulated sizes take the kernels in turn. */
            bool all = rows < 100 && !suite->reduced;
            for (int64_t k = 0; k < (all ? COMMON_KERNELS : 1); k++) {
                const Reference *reference = &REFERENCES[(rows + k) % COMMON_KERNELS];
                int64_t few = suite->reduced ? 3 : 1 + (7 * rows + k) % 26;
                run_precisions(suite, plain(reference, rows, few, 3));
                run_precisions(suite, plain(reference, few, rows, 2));
                if (!suite->reduced || rows < 30)
                    run_precisions(suite, plain(reference, rows, 0, 2));
            }
        }
    }
}

static void try_column_counts(Suite *suite) {
    static const int64_t COLUMNS[] = {1, 2, 3, 8, 127, 128, 129, 300};
    for (int64_t c = 0; c < COUNT(COLUMNS); c++) {
        for (const Reference *reference = REFERENCES; reference->expression; reference++) {
            bool common = reference < REFERENCES + COMMON_KERNELS;
            if (common && !suite->reduced)
                run(suite, plain(reference, 25, 49, COLUMNS[c]));
            else if (common || !suite->reduced)
                run_precisions(suite, plain(reference, 5, 7, COLUMNS[c]));
        }
    }
    /* Tiles are taller when points are wide. */
    if (!suite->reduced)
        run(suite, plain(REFERENCES, 193, 97, 65));
}

static void try_layouts(Suite *suite) {
    for (const Reference *reference = REFERENCES; reference->expression; reference++) {
        if (reference > REFERENCES &&
            (suite->reduced || !(reference->traits & (PRECOMPUTED | CALLBACK))))
            continue;
        for (int i = 0; i < LAYOUT_COUNT * LAYOUT_COUNT; i++) {
            Trial trial = plain(reference, suite->reduced ? 5 : 21, 19, 3);
            trial.input_layout = (Layout)(i / LAYOUT_COUNT);
            trial.output_layout = (Layout)(i % LAYOUT_COUNT);
            run(suite, trial);
            trial.input = i % 2 ? MERCER_FLOAT32 : MERCER_FLOAT64;
            trial.output = i % 2 ? MERCER_FLOAT64 : MERCER_FLOAT32;
            trial_run(trial, &suite->tally);
        }
    }
}

/* Several blocks, and enough work that the engine starts every thread that it is allowed. */
static void try_threads(Suite *suite) {
    if (suite->reduced) {
        Trial trial = plain(REFERENCES, 400, 0, 2);
        trial.threads = 3;
        trial_run(trial, &suite->tally);
        return;
    }
    int turn = 0;
    for (const Reference *reference = REFERENCES; reference->expression; reference++) {
        if (reference >= REFERENCES + COMMON_KERNELS &&
            !(reference->traits & (PRECOMPUTED | CALLBACK)))
            continue;
        Trial trial = plain(reference, reference == REFERENCES ? 801 : 403, 387, 8);
        trial.threads = 3;
        trial.data = reference->traits & STATIONARY ? CLUSTERS : ORDINARY;
        trial.input_layout = trial.output_layout = (Layout)(turn++ % LAYOUT_COUNT);
        trial.input = trial.output = turn % 2 ? MERCER_FLOAT64 : MERCER_FLOAT32;
        trial_run(trial, &suite->tally);
        trial.other_rows = 0;
        trial.input = trial.output = turn % 2 ? MERCER_FLOAT32 : MERCER_FLOAT64;
        trial_run(trial, &suite->tally);
    }
}

static void run_hard(Suite *suite, const Reference *reference, Data data, double width) {
    static const int64_t COLUMNS[] = {3, 1, 40};
    for (int64_t c = 0; c < (suite->reduced ? 1 : COUNT(COLUMNS)); c++) {
        int64_t rows = suite->reduced || COLUMNS[c] > 3 ? 17 : 57;
        Trial trial = plain(reference, rows, suite->reduced ? 9 : 43, COLUMNS[c]);
        trial.data = data;
        trial.width = width;
        run(suite, trial);
        /* Points that float32 cannot tell apart. */
        trial.output = MERCER_FLOAT32;
        if (reference->traits & STATIONARY)
            trial_run(trial, &suite->tally);
    }
}

static void try_hard_data(Suite *suite) {
    for (const Reference *reference = REFERENCES; reference->expression; reference++) {
        if (!(reference->traits & BOUNDED) ||
            (suite->reduced && reference >= REFERENCES + COMMON_KERNELS))
            continue;
        bool stationary = reference->traits & STATIONARY;
        for (Data data = FAR; data <= (stationary ? HUGE_OUTLIER : OUTLIER); data++)
            run_hard(suite, reference, data, 1);
        if (!stationary)
            continue;
        run_hard(suite, reference, TWINS, 1e-2);
        /* A periodic kernel refuses lengths below 1e-3. */
        run_hard(suite, reference, TWINS, strstr(reference->expression, "periodic") ? 1e-3 : 1e-6);
        run_hard(suite, reference, ORDINARY, 1e6);
        /* Even the largest entry is small. */
        Trial apart = plain(reference, 13, 19, 8);
        apart.gap = 4;
        run_precisions(suite, apart);
    }
}

/* Each call takes the next mix of storages. */
static Trial thin(Trial trial, double density) {
    static int turn;
    trial.density = density;
    trial.width *= sqrt(density);
    trial.x_as_csr = turn & 1;
    trial.y_as_csr = turn++ & 2;
    return trial;
}

static bool is_plain_statistic(const Reference *reference) {
    return !strchr(reference->expression, '+') && !strstr(reference->expression, "$C") &&
           !strstr(reference->expression, "$S") && !strstr(reference->expression, "periodic") &&
           !(reference->traits & (PRECOMPUTED | CALLBACK | THREE_COLUMNS));
}

static void try_sparse_data(Suite *suite) {
    for (const Reference *reference = REFERENCES; reference->expression; reference++) {
        bool common = reference < REFERENCES + COMMON_KERNELS;
        if (suite->reduced) {
            if (common)
                run_precisions(suite, thin(plain(reference, 5, 135, 48), 0.02));
            continue;
        }
        run(suite, thin(plain(reference, 9, 18, 12), 0.5));
        run(suite, thin(plain(reference, 21, 13, 64), 0.1));
        if (!is_plain_statistic(reference))
            continue;
        /* With enough rows, some coordinates are rare. */
        run_precisions(suite, thin(plain(reference, 11, common ? 403 : 131, 100), 0.01));
        Data last = reference->traits & STATIONARY ? HUGE_OUTLIER : OUTLIER;
        for (Data data = FAR; reference->traits & BOUNDED && data <= last; data++) {
            Trial trial = thin(plain(reference, 23, 17, 64), 0.1);
            trial.data = data;
            trial.width *= data == TWINS && reference->traits & STATIONARY ? 1e-4 : 1;
            run(suite, trial);
        }
    }
}

/* Several blocks and threads; more coordinates than a panel holds; more than one sum may take. */
static void try_sparse_sizes(Suite *suite) {
    for (const Reference *reference = REFERENCES; reference->expression; reference++) {
        if (reference >= REFERENCES + COMMON_KERNELS &&
            strcmp(reference->expression, "tanimoto") != 0 &&
            !strstr(reference->expression, "chi2("))
            continue;
        Trial trial = thin(plain(reference, 397, 0, 40), 0.01);
        trial.threads = 3;
        trial.input = trial.output = (reference - REFERENCES) % 2 ? MERCER_FLOAT32 : MERCER_FLOAT64;
        trial_run(trial, &suite->tally);
        run(suite, thin(plain(reference, 14, 12, 3000), 0.08));
        run_precisions(suite, thin(plain(reference, 4, 0, 150000), 0.1));
    }
}

int main(int argc, char **argv) {
    const char *set = mercer_instruction_set();
    if (!set) {
        puts("this CPU does not run the instruction set that MERCER_ISA names");
        return SKIPPED;
    }
    printf("instruction set: %s\n", set);
    Suite suite = {.reduced = argc > 1 && strcmp(argv[1], "--reduced") == 0};
    try_every_kernel(&suite);
    try_row_counts(&suite);
    try_column_counts(&suite);
    try_layouts(&suite);
    try_threads(&suite);
    try_hard_data(&suite);
    try_sparse_data(&suite);
    if (!suite.reduced)
        try_sparse_sizes(&suite);
    printf("%d passed, %d failed\n", suite.tally.passed, suite.tally.failed);
    return suite.tally.failed > 0;
}
