#include "base/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>

enum {
    NOBODY = 65534,
    LONG_TEXT = 300000
};

static mercer_status replace(Fixture *f, const char *path, const char *text) {
    mercer_output *output = NULL;
    mercer_status status = mercer_output_open(f->context, path, &output);
    if (status == MERCER_OK)
        status = mercer_output_write(f->context, output, text, strlen(text));
    if (status == MERCER_OK)
        status = mercer_output_commit(f->context, output);
    mercer_output_destroy(output);
    return status;
}

static int file_count(void) {
    DIR *folder = opendir(".");
    int count = -2;
    while (folder && readdir(folder))
        count++;
    assert_true(folder && closedir(folder) == 0);
    return count;
}

static mode_t mode_of(const char *path) {
    struct stat facts;
    assert_int_equal(lstat(path, &facts), 0);
    return facts.st_mode;
}

static const char *long_text(Fixture *f) {
    char *text = arena_allocate(f->context, &f->arena, LONG_TEXT + 1, 1);
    for (int i = 0; i < LONG_TEXT; i++)
        text[i] = (char)('a' + 26 * draw_uniform(&f->draws));
    return text;
}

static void the_old_file_stays_until_the_commit(void **state) {
    Fixture *f = *state;
    const char *text = long_text(f);
    mercer_output *output = NULL;
    write_text("out", "old");
    assert_ok(f, mercer_output_open(f->context, "out", &output));
    const size_t cuts[] = {0, 0, 1, 65536, 65537, 100000, 140000, 205536, LONG_TEXT - 1, LONG_TEXT};
    for (size_t i = 1; i < sizeof cuts / sizeof *cuts; i++)
        assert_ok(
            f, mercer_output_write(f->context, output, text + cuts[i - 1], cuts[i] - cuts[i - 1]));
    assert_file_holds(f, "out", "old");
    assert_int_equal(chdir("/"), 0);
    assert_ok(f, mercer_output_commit(f->context, output));
    assert_int_equal(chdir(scratch_folder), 0);
    assert_fails(f, mercer_output_write(f->context, output, "x", 1), MERCER_INVALID_ARGUMENT,
                 "committed already");
    mercer_output_destroy(output);
    assert_file_holds(f, "out", text);
    assert_int_equal(file_count(), 1);
}

static void an_abandoned_output_leaves_nothing(void **state) {
    Fixture *f = *state;
    mercer_output *output = NULL;
    assert_ok(f, mercer_output_open(f->context, "out", &output));
    assert_ok(f, mercer_output_write(f->context, output, long_text(f), LONG_TEXT));
    mercer_output_destroy(output);
    assert_int_equal(file_count(), 0);
}

static bool writes_and_dies(Fixture *f) {
    mercer_output *output = NULL;
    return mercer_output_open(f->context, "out", &output) == MERCER_OK &&
           mercer_output_write(f->context, output, long_text(f), LONG_TEXT) == MERCER_OK;
}

static void a_process_that_dies_leaves_nothing(void **state) {
    int unnamed = -1;
#ifdef O_TMPFILE
    unnamed = open(".", O_TMPFILE | O_WRONLY, 0600);
#endif
    if (unnamed < 0)
        skip();
    close(unnamed);
    assert_true(succeeds_in_child(writes_and_dies, *state));
    assert_int_equal(file_count(), 0);
}

static bool fails_for_good(Fixture *f) {
    mercer_output *output = NULL;
    bool failed =
        limit_file_size(1000) && mercer_output_open(f->context, "out", &output) == MERCER_OK &&
        mercer_output_write(f->context, output, long_text(f), LONG_TEXT) == MERCER_IO_ERROR &&
        mercer_output_commit(f->context, output) == MERCER_IO_ERROR;
    mercer_output_destroy(output);
    return failed;
}

static void a_failed_write_cannot_be_committed(void **state) {
    write_text("out", "old");
    assert_true(succeeds_in_child(fails_for_good, *state));
    assert_file_holds(*state, "out", "old");
    assert_int_equal(file_count(), 1);
}

static void modes_follow_the_old_file_or_the_umask(void **state) {
    Fixture *f = *state;
    mode_t mask = umask(027);
    assert_ok(f, replace(f, "out", "new"));
    assert_int_equal(mode_of("out") & 0777, 0640);
    assert_int_equal(chmod("out", 0706), 0);
    assert_ok(f, replace(f, "out", "newer"));
    assert_int_equal(mode_of("out") & 0777, 0706);
    assert_int_equal(umask(mask), 027);
}

static void links_are_written_through(void **state) {
    Fixture *f = *state;
    assert_true(mkdir("a", 0700) == 0 && symlink("a/second", "first") == 0 &&
                symlink("../target", "a/second") == 0);
    assert_ok(f, replace(f, "first", "created"));
    assert_file_holds(f, "target", "created");
    assert_ok(f, replace(f, "first", "replaced"));
    assert_file_holds(f, "target", "replaced");
    assert_true(S_ISLNK(mode_of("first")) && S_ISLNK(mode_of("a/second")));
}

static void assert_unwritable(Fixture *f, const char *path, const char *words) {
    mercer_output *output = NULL;
    assert_fails(f, mercer_output_open(f->context, path, &output), MERCER_IO_ERROR, words);
    assert_null(output);
}

static void opening_reveals_a_bad_destination(void **state) {
    Fixture *f = *state;
    write_text("locked", "old");
    assert_true(chmod("locked", 0444) == 0 && symlink("loop", "loop") == 0);
    assert_unwritable(f, "locked", "cannot write 'locked': Permission denied");
    assert_unwritable(f, ".", "Is a directory");
    assert_unwritable(f, "missing/out", "No such file");
    assert_unwritable(f, "missing/", "No such file");
    assert_unwritable(f, "", "No such file");
    assert_unwritable(f, "locked/out", "Not a directory");
    assert_unwritable(f, "loop", "symbolic links");
    assert_unwritable(f, long_text(f), "too long");
    assert_unwritable(f, long_text(f) + LONG_TEXT - 256, "too long");
    assert_int_equal(file_count(), 2);
    assert_ok(f, replace(f, long_text(f) + LONG_TEXT - 255, "the longest name"));
}

static bool is_denied(Fixture *f) {
    mercer_output *output = NULL;
    return (geteuid() != 0 || setuid(NOBODY) == 0) &&
           mercer_output_open(f->context, "out", &output) == MERCER_IO_ERROR &&
           strstr(mercer_context_message(f->context), "Permission denied");
}

static void opening_reveals_a_read_only_folder(void **state) {
    assert_int_equal(chmod(".", 0555), 0);
    assert_true(succeeds_in_child(is_denied, *state));
    assert_int_equal(chmod(".", 0700), 0);
}

static bool appends_to_redirected_output(Fixture *f) {
    return dup2(open("log", O_WRONLY | O_APPEND), STDOUT_FILENO) >= 0 &&
           replace(f, "-", "2") == MERCER_OK && replace(f, "/dev/stdout", "3") == MERCER_OK &&
           write(STDOUT_FILENO, "4", 1) == 1;
}

static void standard_output_keeps_its_place(void **state) {
    write_text("log", "1");
    assert_true(succeeds_in_child(appends_to_redirected_output, *state));
    assert_file_holds(*state, "log", "1234");
}

static void a_named_pipe_is_written_directly(void **state) {
    Fixture *f = *state;
    char received[8] = "";
    assert_int_equal(mkfifo("pipe", 0600), 0);
    int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    assert_ok(f, replace(f, "pipe", "direct"));
    assert_int_equal(read(reader, received, sizeof received), 6);
    assert_string_equal(received, "direct");
    assert_true(S_ISFIFO(mode_of("pipe")));
    close(reader);
}

static char drained[LONG_TEXT + 1];

static void *drain(void *descriptor) {
    size_t size = 0;
    for (ssize_t count = 1; count > 0; size += (size_t)count)
        count = read(*(int *)descriptor, drained + size, LONG_TEXT - size);
    return NULL;
}

static void short_writes_are_completed(void **state) {
    Fixture *f = *state;
    const char *text = long_text(f);
    int ends[2] = {-1, -1};
    char path[32];
    pthread_t reader = {0};
    assert_true(pipe(ends) == 0 && fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0 &&
                pthread_create(&reader, NULL, drain, &ends[0]) == 0);
    (void)snprintf(path, sizeof path, "/dev/fd/%d", ends[1]);
    assert_ok(f, replace(f, path, text));
    close(ends[1]);
    pthread_join(reader, NULL);
    close(ends[0]);
    assert_string_equal(drained, text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_old_file_stays_until_the_commit),
        SCRATCH_TEST(an_abandoned_output_leaves_nothing),
        SCRATCH_TEST(a_process_that_dies_leaves_nothing),
        SCRATCH_TEST(a_failed_write_cannot_be_committed),
        SCRATCH_TEST(modes_follow_the_old_file_or_the_umask),
        SCRATCH_TEST(links_are_written_through),
        SCRATCH_TEST(opening_reveals_a_bad_destination),
        SCRATCH_TEST(opening_reveals_a_read_only_folder),
        SCRATCH_TEST(standard_output_keeps_its_place),
        SCRATCH_TEST(a_named_pipe_is_written_directly),
        SCRATCH_TEST(short_writes_are_completed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
