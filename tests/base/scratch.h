/* A fixture whose tests run in an empty folder of their own. */
#ifndef MERCER_TESTS_BASE_SCRATCH_H
#define MERCER_TESTS_BASE_SCRATCH_H

#include "io/model_file.h"
#include "support.h"

#include <ftw.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static char scratch_folder[32];

static inline int scratch_open(void **state) {
    (void)snprintf(scratch_folder, sizeof scratch_folder, "/tmp/mercer-test-XXXXXX");
    return mkdtemp(scratch_folder) && chdir(scratch_folder) == 0 ? fixture_open(state) : -1;
}

static inline int remove_entry(const char *path, const struct stat *facts, int type,
                               struct FTW *place) {
    (void)facts, (void)type, (void)place;
    return remove(path);
}

static inline int scratch_close(void **state) {
    (void)setlocale(LC_NUMERIC, "C");
    fixture_close(state);
    return chdir("/") == 0 ? nftw(scratch_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : -1;
}

#define SCRATCH_TEST(function)                                                                     \
    cmocka_unit_test_setup_teardown(function, scratch_open, scratch_close)

static inline void write_text(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* The bytes are followed by a NUL, and the fixture owns them. */
static inline Bytes read_file(Fixture *fixture, const char *path) {
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    size_t size = (size_t)facts.st_size;
    char *data = arena_allocate(fixture->context, &fixture->arena, facts.st_size + 1, 1);
    FILE *file = fopen(path, "rb");
    assert_true(file && fread(data, 1, size, file) == size && fclose(file) == 0);
    return (Bytes){data, size};
}

#define assert_file_holds(fixture, path, text)                                                     \
    assert_string_equal(read_file(fixture, path).data, text)

/* Runs `job` in a child process and returns whether it succeeded within a minute. */
static inline bool succeeds_in_child(bool (*job)(Fixture *), Fixture *fixture) {
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(job(fixture) ? 0 : 1);
    }
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Makes writes fail past this size, as on a full disk. For a child process. */
static inline bool limit_file_size(rlim_t bytes) {
    return signal(SIGXFSZ, SIG_IGN) != SIG_ERR &&
           setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}) == 0;
}

/* Until the test ends. Compiles a locale if none is installed, and skips the test if that fails. */
static inline void use_decimal_comma(void) {
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8")) {
        setenv("LOCPATH", scratch_folder, 1);
        if (system("localedef -i de_DE -f ISO-8859-1 ./comma 2>/dev/null") != 0 ||
            !setlocale(LC_NUMERIC, "comma"))
            skip();
    }
    assert_string_equal(localeconv()->decimal_point, ",");
}

#endif
