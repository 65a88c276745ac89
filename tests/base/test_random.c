#include "base/random.h"
#include "support.h"

enum {
    DRAWS = 40000
};

/* From NumPy's Philox, with the key (42, 1), at the counter (0, 7, 0, 0). */
static void bits_are_those_of_philox(void **state) {
    static const uint64_t EXPECTED[] = {0x7deb7ab56484f885, 0x75e872a664016710, 0xbb82a9c4d3c51400,
                                        0xd14971a124f5c5e3, 0x4a6a3a432a8875e2, 0xf3c09534d95aa611};
    Fixture *f = *state;
    mercer_context_set_seed(f->context, 42);
    Random random = random_stream(f->context, RANDOM_LANDMARKS, 7);
    for (int i = 0; i < 6; i++)
        assert_true(random_bits(&random) == EXPECTED[i]);
}

/* Five standard errors. */
static void assert_share(int count, double chance) {
    assert_close((double)count / DRAWS, chance, 5 * sqrt(chance * (1 - chance) / DRAWS));
}

static void draws_follow_their_distributions(void **state) {
    Fixture *f = *state;
    Random random = random_stream(f->context, RANDOM_FREQUENCIES, 0);
    for (int step = 1; step < 8; step += 2) {
        double t = step * step / 16.0;
        int below[6] = {0};
        for (int i = 0; i < DRAWS; i++) {
            below[0] += random_uniform(&random) < t / 4;
            below[1] += random_normal(&random) < t - 1;
            below[2] += random_chi_square(&random, 1) < t;
            below[3] += random_gamma(&random, 1) < t;
            below[4] += random_gamma(&random, 3) < t;
            below[5] += random_gamma(&random, 1e20) < 1e20 + (t - 1) * 1e10;
        }
        assert_share(below[0], t / 4);
        assert_share(below[1], erfc((1 - t) / M_SQRT2) / 2);
        assert_share(below[2], erf(sqrt(t / 2)));
        assert_share(below[3], 1 - exp(-t));
        assert_share(below[4], 1 - exp(-t) * (1 + t + t * t / 2));
        assert_share(below[5], erfc((1 - t) / M_SQRT2) / 2);
    }
}

static void every_ordered_pair_is_equally_likely(void **state) {
    Fixture *f = *state;
    int counts[4][4] = {0};
    for (int i = 0; i < DRAWS; i++) {
        Random random = random_stream(f->context, RANDOM_FOLDS, i);
        int64_t *chosen = NULL;
        assert_ok(f, random_subset(f->context, &f->arena, &random, 4, 2, &chosen));
        counts[chosen[0]][chosen[1]]++;
    }
    for (int i = 0; i < 16; i++)
        assert_share(counts[i / 4][i % 4], i / 4 == i % 4 ? 0 : 1.0 / 12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(bits_are_those_of_philox),
        TEST(draws_follow_their_distributions),
        TEST(every_ordered_pair_is_equally_likely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
