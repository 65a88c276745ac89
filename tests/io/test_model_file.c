#include "base/scratch.h"

#include <float.h>
#include <zlib.h>

enum {
    CAPACITY = 4096
};

typedef struct File {
    char bytes[CAPACITY];
    size_t size;
} File;

static const double VALUES[] = {0.1, -0.0, DBL_TRUE_MIN, DBL_MAX, 1.0 / 3, 1e23};

/* A file built by the rules of docs/model-file.md, with a right checksum. Single quotes in
 * `rest`, which follows the checksum, stand for double quotes. */
static File craft(const char *version, const char *rest, size_t value_count) {
    File file = {0};
    char *text = file.bytes + 8;
    uint64_t length = (uint64_t)snprintf(
        text, CAPACITY - 8,
        "{'__metadata__':{'format':'mercer','version':'%s','crc32':'00000000',%s", version, rest);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    while (length % 8)
        text[length++] = ' ';
    memcpy(file.bytes, &length, 8);
    memcpy(text + length, VALUES, 8 * value_count);
    file.size = 8 + length + 8 * value_count;
    char digits[20];
    (void)snprintf(digits, sizeof digits, "%08lx", crc32_z(0, (Bytef *)file.bytes, file.size));
    memcpy(strstr(text, "00000000"), digits, 8);
    return file;
}

static File sample(void) {
    return craft("1",
                 "'model':'{\\'lambda\\':0.5,\\'name\\':\\'µm\\'}'},"
                 "'b':{'dtype':'F64','shape':[2,3],'data_offsets':[0,48]},"
                 "'a':{'dtype':'F64','shape':[0,5],'data_offsets':[48,48]}}",
                 6);
}

static mercer_status read_into(Fixture *f, File *file, int64_t stated_size, State *s) {
    FILE *stream = file->size ? fmemopen(file->bytes, file->size, "rb") : tmpfile();
    assert_ok(f, state_init(f->context, s));
    mercer_status status = model_file_read(f->context, stream, stated_size, s);
    (void)fclose(stream);
    return status;
}

static File write_out(Fixture *f, const State *s) {
    ModelFile pieces;
    File file = {0};
    assert_ok(f, model_file_lay_out(f->context, &f->arena, s, true, &pieces));
    for (int i = 0; i < pieces.piece_count; i++) {
        memcpy(file.bytes + file.size, pieces.pieces[i].data, pieces.pieces[i].size);
        file.size += pieces.pieces[i].size;
    }
    assert_int_equal(file.size, pieces.size);
    return file;
}

static void assert_read_fails(Fixture *f, File file, int64_t stated_size, mercer_status status,
                              const char *words) {
    State s;
    assert_fails(f, read_into(f, &file, stated_size, &s), status, words);
    arena_release(&s.arena);
}

/* As a file, and as a pipe, whose size is not known ahead. */
static void assert_refused(Fixture *f, File file, const char *words) {
    mercer_context_set_memory(f->context, UINT64_MAX);
    assert_read_fails(f, file, (int64_t)file.size, MERCER_BAD_FILE, words);
    assert_read_fails(f, file, ANY_SIZE, MERCER_BAD_FILE, words);
}

static void reads_and_writes_the_documented_bytes(void **state) {
    Fixture *f = *state;
    File file = sample();
    State s;
    Matrix b;
    assert_ok(f, read_into(f, &file, ANY_SIZE, &s));
    assert_ok(f, state_require_array(f->context, &s, "b", 2, 3, &b));
    assert_memory_equal(b.data, VALUES, sizeof VALUES);
    assert_string_equal(json_string_value(json_object_get(s.metadata, "name")), "µm");
    File written = write_out(f, &s);
    assert_int_equal(written.size, file.size);
    assert_memory_equal(written.bytes, file.bytes, file.size);
    arena_release(&s.arena);
}

static void numbers_are_exact_in_any_locale(void **state) {
    Fixture *f = *state;
    use_decimal_comma();
    for (size_t i = 0; i < sizeof VALUES / sizeof *VALUES; i++) {
        State s;
        assert_ok(f, state_init(f->context, &s));
        assert_ok(f, state_set(f->context, &s, "x", json_real(VALUES[i])));
        File file = write_out(f, &s);
        arena_release(&s.arena);
        assert_ok(f, read_into(f, &file, ANY_SIZE, &s));
        double value = json_real_value(json_object_get(s.metadata, "x"));
        assert_memory_equal(&value, &VALUES[i], sizeof value);
        arena_release(&s.arena);
    }
}

static void every_changed_byte_is_refused(void **state) {
    Fixture *f = *state;
    const File whole = sample();
    for (size_t i = 0; i < whole.size; i++)
        for (int change = 1; change < 256; change++) {
            File file = whole;
            file.bytes[i] = (char)(file.bytes[i] ^ change);
            assert_read_fails(f, file, (int64_t)file.size, MERCER_BAD_FILE,
                              i >= whole.size - sizeof VALUES ? "checksum" : "");
        }
}

static void every_other_length_is_refused(void **state) {
    File file = sample();
    size_t size = file.size++;
    assert_refused(*state, file, "extra bytes");
    for (file.size = 9; file.size < size; file.size++)
        assert_refused(*state, file, "cut short");
    for (file.size = 0; file.size < 9; file.size++)
        assert_refused(*state, file, file.size ? "not a Mercer model" : "empty");
}

static void other_files_and_versions_are_named(void **state) {
    assert_refused(*state, (File){"x,y\n1,2\n3,4\n", CAPACITY}, "not a Mercer model");
    assert_refused(*state, craft("2", "'model':'{}'}}", 0), "version 2, from a later release");
    assert_refused(*state, craft("10", "'model':'{}'}}", 0), "version 10, from a later release");
    assert_refused(*state, craft("0", "'model':'{}'}}", 0), "damaged");
}

static File with_array(const char *type, const char *shape, const char *offsets) {
    char rest[200];
    (void)snprintf(rest, sizeof rest,
                   "'model':'{}'},'a':{'dtype':'%s','shape':[%s],'data_offsets':[%s]}}", type,
                   shape, offsets);
    return craft("1", rest, 2);
}

static void crafted_arrays_are_refused(void **state) {
    Fixture *f = *state;
    assert_refused(f, with_array("I64", "1,2", "0,16"), "not a float64 matrix");
    assert_refused(f, with_array("F64", "2", "0,16"), "not a float64 matrix");
    assert_refused(f, with_array("F64", "1,2,1", "0,16"), "not a float64 matrix");
    assert_refused(f, with_array("F64", "-1,-2", "0,16"), "impossible shape");
    assert_refused(f, with_array("F64", "2305843009213693954,1", "0,16"), "impossible shape");
    assert_refused(f, with_array("F64", "4294967296,4294967296", "0,0"), "impossible shape");
    assert_refused(f, with_array("F64", "0,9223372036854775807", "0,0"), "impossible shape");
    assert_refused(f, with_array("F64", "1,1", "8,16"), "wrong offsets");
    assert_refused(f, with_array("F64", "1,2", "0,8"), "wrong offsets");
    assert_refused(f, with_array("F64", "1,3", "0,24"), "cut short");
}

static void crafted_headers_are_refused(void **state) {
    Fixture *f = *state;
    assert_refused(f, craft("1", "'model':'[]'}}", 0), "metadata is not");
    assert_refused(f, craft("1", "'model':7}}", 0), "metadata is not");
    assert_refused(f, craft("1", "'model':'{}','model':'{}'}}", 0), "header is not");
    char rest[CAPACITY / 2] = "'model':'{}'}";
    for (int i = 0; i <= STATE_MAX_ARRAYS; i++)
        (void)snprintf(rest + strlen(rest), sizeof rest - strlen(rest),
                       ",'%d':{'dtype':'F64','shape':[0,0],'data_offsets':[0,0]}%s", i,
                       i == STATE_MAX_ARRAYS ? "}" : "");
    assert_refused(f, craft("1", rest, 0), "more than 32 arrays");
}

static void huge_sizes_are_never_allocated(void **state) {
    Fixture *f = *state;
    File file = with_array("F64", "1000000,1000000", "0,8000000000000");
    assert_read_fails(f, file, (int64_t)file.size, MERCER_BAD_FILE, "cut short");
    assert_read_fails(f, file, ANY_SIZE, MERCER_OUT_OF_MEMORY, "the model needs 8 TB");
    memset(file.bytes, 0xff, 8);
    assert_refused(f, file, "header cannot be 18446744073709551615 bytes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(reads_and_writes_the_documented_bytes),
        SCRATCH_TEST(numbers_are_exact_in_any_locale),
        SCRATCH_TEST(every_changed_byte_is_refused),
        SCRATCH_TEST(every_other_length_is_refused),
        SCRATCH_TEST(other_files_and_versions_are_named),
        SCRATCH_TEST(crafted_arrays_are_refused),
        SCRATCH_TEST(crafted_headers_are_refused),
        SCRATCH_TEST(huge_sizes_are_never_allocated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
