#include "base/options.h"
#include "support.h"

typedef struct Options {
    size_t size;
    double rate;
    bool exact;
    int shape;
} Options;

static const char *const SHAPES[] = {"flat", "round", "square", NULL};
static const mercer_option TABLE[] = {
    {"rate", "", MERCER_OPTION_NUMBER, offsetof(Options, rate), 0, NULL},
    {"exact", "", MERCER_OPTION_FLAG, offsetof(Options, exact), 0, NULL},
    {"shape", "", MERCER_OPTION_CHOICE, offsetof(Options, shape), 0, SHAPES},
    {0},
};
static const Options DEFAULTS = {sizeof(Options), NAN, true, 1};

static void fields_are_set_from_text(void **state) {
    Fixture *f = *state;
    Options options = DEFAULTS;
    assert_ok(f, mercer_option_set(f->context, &TABLE[0], "2.5e-3", &options));
    assert_ok(f, mercer_option_set(f->context, &TABLE[1], "false", &options));
    assert_ok(f, mercer_option_set(f->context, &TABLE[2], "square", &options));
    const char *const bad_numbers[] = {"", "1x", "1,5", "-1", "inf", "nan", "1e999", NULL};
    for (const char *const *text = bad_numbers; *text; text++)
        assert_fails(f, mercer_option_set(f->context, &TABLE[0], *text, &options),
                     MERCER_INVALID_ARGUMENT, "but must be a finite number, 0 or more");
    assert_fails(f, mercer_option_set(f->context, &TABLE[1], "yes", &options),
                 MERCER_INVALID_ARGUMENT, "exact is 'yes', but must be true or false");
    assert_fails(f, mercer_option_set(f->context, &TABLE[2], "oval", &options),
                 MERCER_INVALID_ARGUMENT, "shape is 'oval', but must be flat, round or square");
    assert_true(options.rate == 2.5e-3 && !options.exact && options.shape == 2);
    assert_ok(f, mercer_option_set(f->context, &TABLE[0], "auto", &options));
    assert_true(isnan(options.rate));
}

static void an_older_struct_keeps_newer_defaults(void **state) {
    Fixture *f = *state;
    Options options = DEFAULTS;
    assert_ok(f, options_accept(f->context, TABLE, NULL, &options, sizeof options));
    assert_true(isnan(options.rate));
    Options older = {offsetof(Options, exact), 3, false, 99};
    assert_ok(f, options_accept(f->context, TABLE, &older, &options, sizeof options));
    assert_true(options.size == sizeof options && options.rate == 3 && options.exact &&
                options.shape == 1);
}

static void assert_refused(Fixture *f, Options given, const char *words) {
    Options options = DEFAULTS;
    assert_fails(f, options_accept(f->context, TABLE, &given, &options, sizeof options),
                 MERCER_INVALID_ARGUMENT, words);
}

static void bad_structs_are_refused(void **state) {
    assert_refused(*state, (Options){0}, "initialiser");
    assert_refused(*state, (Options){.size = sizeof(Options) + 8}, "later release");
    assert_refused(*state, (Options){sizeof(Options), -0.5, true, 0}, "rate is '-0.5'");
    assert_refused(*state, (Options){sizeof(Options), INFINITY, true, 0}, "rate is 'inf'");
    assert_refused(*state, (Options){sizeof(Options), 0, true, 3}, "shape is '3'");
    assert_refused(*state, (Options){sizeof(Options), 0, true, -1}, "shape is '-1'");
}

static void options_are_saved_and_loaded(void **state) {
    Fixture *f = *state;
    State s;
    const char *text = NULL;
    Options loaded = {0};
    assert_ok(f, state_init(f->context, &s));
    assert_ok(f, options_save(f->context, TABLE, &DEFAULTS, &s));
    assert_ok(f, format_json(f->context, &f->arena, s.metadata, JSON_COMPACT, &text));
    assert_string_equal(text, "{\"rate\":null,\"exact\":true,\"shape\":\"round\"}");
    assert_ok(f, options_load(f->context, TABLE, &s, &loaded));
    assert_true(isnan(loaded.rate) && loaded.exact && loaded.shape == 1);
    for (int i = 2; i >= 0; i--) {
        assert_ok(f, state_set(f->context, &s, TABLE[i].name, json_real(-1)));
        assert_fails(f, options_load(f->context, TABLE, &s, &loaded), MERCER_BAD_FILE,
                     TABLE[i].name);
    }
    json_object_clear(s.metadata);
    assert_fails(f, options_load(f->context, TABLE, &s, &loaded), MERCER_BAD_FILE, "'rate'");
    arena_release(&s.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(fields_are_set_from_text),
        TEST(an_older_struct_keeps_newer_defaults),
        TEST(bad_structs_are_refused),
        TEST(options_are_saved_and_loaded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
