#include "support.h"

#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

enum {
    MOST_COLUMNS = 8
};

static char path[] = "/tmp/mercer-table-XXXXXX";
static const int64_t INDICES[MOST_COLUMNS] = {0, 1, 2, 3, 4, 5, 6, 7};

typedef struct Result {
    mercer_table *table;
    mercer_table_rows rows;
} Result;

static void destroy_table(void *table) {
    mercer_table_destroy(table);
}

/* Mode "wT" writes plain bytes, and "w" gzipped ones. */
static void save(const char *text, const char *mode) {
    gzFile file = gzopen(path, mode);
    assert_int_equal(gzputs(file, text), strlen(text));
    assert_int_equal(gzclose(file), Z_OK);
}

/* Without a request, reads every column but an index. An option is "name=value", or NULL. */
static mercer_status load(Fixture *fixture, const char *option, const mercer_table_request *request,
                          Result *result) {
    mercer_table_options options;
    mercer_table_options_init(&options, sizeof options);
    for (const mercer_option *known = mercer_table_option_table(); option && known->name; known++)
        if (strncmp(option, known->name, strlen(known->name)) == 0)
            TRY(mercer_option_set(fixture->context, known, strchr(option, '=') + 1, &options));
    TRY(mercer_table_open(fixture->context, path, &options, &result->table));
    TRY(arena_adopt(fixture->context, &fixture->arena, result->table, destroy_table));
    int64_t first = mercer_table_has_index(result->table);
    int64_t width = min_int64(mercer_table_column_count(result->table), MOST_COLUMNS);
    mercer_table_request all = {.inputs = {INDICES + first, width - first}};
    return mercer_table_read(fixture->context, result->table, request ? request : &all,
                             &result->rows);
}

static void every_spelling_gives_the_same_table(void **state) {
    static const char *const spellings[][2] = {
        {"a,b\n1.5,-2\n3,1234\n"},
        {"\xEF\xBB\xBF\"a\",\"b\"\r\n\"1.5\",\"-2\"\r\n3,1234"},
        {"a;b\r1,5;-2\r3;1234\r"},
        {"a\tb\n1,5\t\u22122\n3\t1 234\n"},
        {"a|b\n1.5|-2\n+3|1.234e3\n"},
        {"  a    b\n 1.5 \t -2\n 3   1234  \n"},
        {" a , b \n 1.5 , -2\n3, \"1,234.0\"\n"},
        {"Run 7\n\n# one, \"two\nsep=,\na,b\n1.5,-2\n# pause\n\n,\n3,1234\n\n"},
        {"Title,,,\n,a,b,\n,1.5,-2,\n,3,1234,,\n"},
        {",a,b\n0,1.5,-2\n1,3,1234\n"},
        {"\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 3 1234\n"},
        {"# a b\n1.5 -2\n3 1234\n"},
        {"#a,b\n1.5,-2\n3,1234\n"},
        {"a,b\n1.5,-2\n3,\"1,234\"\n", "decimal=point"},
        {"a;b\n1,5;-2\n3;1.234\n", "decimal=comma"},
        {"x,y\na,b\n1.5,-2\n3,1234\n", "skip=1"},
        {"a,b\n1.5,-2\n3,1234\nSource: lab\n", "rows=2"},
    };
    const double expected[] = {1.5, -2, 3, 1234};
    for (size_t k = 0; k < sizeof spellings / sizeof *spellings; k++) {
        Result result = {0};
        save(spellings[k][0], k % 2 ? "w" : "wT");
        assert_ok(*state, load(*state, spellings[k][1], NULL, &result));
        assert_int_equal(result.rows.inputs.rows, 2);
        assert_int_equal(result.rows.inputs.columns, 2);
        assert_memory_equal(result.rows.inputs.data, expected, sizeof expected);
        const char *const *names = mercer_table_column_names(result.table);
        assert_string_equal(names[mercer_table_has_index(result.table)], "a");
    }
}

static void doubtful_files_get_their_cause(void **state) {
    static const char *const files[][2] = {
        {"\n\n", "is empty"},
        {"a,b\n1,2\n3,oops\n", "line 3, column 'b': 'oops' is not a number"},
        {"a,b\r\n1,2\r\n3,4\r\n\r\nNaN,4\r\n", "line 5, column 'a': 'NaN' is a missing value"},
        {"a,b\n1.5,2\n3,0x10\n", "'0x10' is not a number"},
        {"a,b\n1.5,2\n3,1e999\n", "'1e999' is not a finite number"},
        {"a,b\n1,2\n3,4\n5\n", "line 4: expected 2 cells, found 1"},
        {"a,b\n1,2\n3,1,234\n5,6\n", "line 3: expected 2 cells, found 3"},
        {"a,b\n1,\"1,234\"\n", "line 2, column 'b': '1,234' could have decimals or thousands"},
        {"a;b\n1;1.234\n2;5\n", "--decimal"},
        {"a;b\n1,5;2\n3;4.5\n", "'4.5' has another decimal mark"},
        {"a\n1,5\n2,5\n", "--delimiter"},
        {"a,b\n1,5,2,5\n3,5,4,5\n", "--delimiter"},
        {"1,2\n3,4,5\n6,7,8\n", "line 1"},
        {"1.5,2.o,3\n4,5,6\n7,8,9\n", "--header"},
        {"one,NA\ntwo,2\nthree,3\n", "--header"},
        {"a,b\n1,2\n####,3\n", "'####' is not a number"},
        {"400,410,420\n0.1,0.2,0.3\n", "--header"},
        {"a,b\nm,kg\n1,2\n", "units"},
        {"a,b\n1,7\n2,1\n5,2\n4,3\n12,13\n", "line 6: this looks like a row of totals"},
        {"a,b\n1,\"2\n3,4\n", "line 2, column 1: a quote is never closed"},
        {"a,b\n1,2\n3,\"4\"x\n5,\"6\"\n", "line 3, column 1: text follows a closing quote"},
        {"a,b\n1,2\n3,\xE9\n", "line 3: this is not UTF-8 text; give the file's encoding"},
    };
    for (size_t k = 0; k < sizeof files / sizeof *files; k++) {
        save(files[k][0], "wT");
        assert_fails(*state, load(*state, NULL, NULL, &(Result){0}), MERCER_BAD_FILE, files[k][1]);
    }
}

static void columns_are_read_as_requested(void **state) {
    save("id,x,y,w\n\"one,\n\"\"1\"\"\",1,2,3\ntwo,bad,NA,\n5\" pipe,4,5,6\n", "wT");
    mercer_table_request request = {
        {INDICES + 1, 1}, {INDICES + 2, 1}, {INDICES + 3, 1}, .text = {INDICES, 1}};
    Result result = {0};
    assert_ok(*state, load(*state, NULL, &request, &result));
    assert_int_equal(result.rows.skipped, 1);
    assert_memory_equal(result.rows.inputs.data, ((double[]){1, 4}), 2 * sizeof(double));
    assert_memory_equal(result.rows.targets.data, ((double[]){2, 5}), 2 * sizeof(double));
    assert_memory_equal(result.rows.weights, ((double[]){3, 6}), 2 * sizeof(double));
    assert_string_equal(result.rows.text[0], "one,\n\"1\"");
    assert_string_equal(result.rows.text[1], "5\" pipe");

    save("id,x\na,1\nb,2\nc,5\nTotal,9\n", "wT");
    request = (mercer_table_request){.inputs = {INDICES + 1, 1}};
    assert_fails(*state, load(*state, NULL, &request, &result), MERCER_BAD_FILE, "--rows 3");
    request.inputs.count = 2;
    assert_fails(*state, load(*state, NULL, &request, &result), MERCER_INVALID_ARGUMENT,
                 "column 2");
}

static void names_match_exactly_and_then_loosely(void **state) {
    Fixture *fixture = *state;
    save("Fly  Ash,t,T,dup,dup\n1,2,3,4,5\n", "wT");
    Result result = {0};
    assert_ok(fixture, load(fixture, NULL, NULL, &result));
    const char *const names[] = {"flyash", " fly ash ", "t", "T"};
    int64_t column = 0;
    for (int k = 0; k < 4; k++) {
        assert_ok(fixture, mercer_table_find(fixture->context, result.table, names[k], &column));
        assert_int_equal(column, k - 1);
    }
    assert_fails(fixture, mercer_table_find(fixture->context, result.table, "dup", &column),
                 MERCER_BAD_FILE, "columns 3 and 4");
}

/* Long enough for many chunks and for threads, with odd lines among the clean ones. */
static Matrix save_long_file(Fixture *fixture, const char *mode, const char *last_line) {
    Matrix a = random_matrix(fixture, MERCER_FLOAT64, 150000, 2);
    gzFile file = gzopen(path, mode);
    gzputs(file, "x,y,note\r\n");
    for (int64_t i = 0; i < a.rows; i++) {
        bool odd = i < 3000 ? draw_uniform(&fixture->draws) < 0.05 : i == 140000;
        gzprintf(file, odd ? "-1,,\r\n\"%.17g\", %.17g,\"a\r\nb\"\r\n" : "%.17g,%.17g,\u20AC\r\n",
                 matrix_get(a, i, 0), matrix_get(a, i, 1));
    }
    gzputs(file, last_line);
    assert_int_equal(gzclose(file), Z_OK);
    return a;
}

static void long_files_are_exact_and_bounded(void **state) {
    Fixture *fixture = *state;
    const mercer_table_request request = {.inputs = {INDICES, 1}, .targets = {INDICES + 1, 1}};
    Result result = {0};
    assert_ok(fixture, mercer_context_set_threads(fixture->context, 3));
    Matrix a = save_long_file(fixture, "w0", "");
    assert_ok(fixture, load(fixture, NULL, &request, &result));
    assert_int_equal(result.rows.inputs.rows, a.rows);
    for (int64_t i = 0; i < a.rows; i++) {
        assert_close(matrix_get(result.rows.inputs, i, 0), matrix_get(a, i, 0), 0);
        assert_close(matrix_get(result.rows.targets, i, 0), matrix_get(a, i, 1), 0);
    }
    mercer_context_set_memory(fixture->context, 1000000);
    assert_fails(fixture, load(fixture, NULL, &request, &result), MERCER_OUT_OF_MEMORY, "table");
    mercer_context_set_memory(fixture->context, 0);
    assert_int_equal(truncate(path, 3000000), 0);
    assert_fails(fixture, load(fixture, NULL, &request, &result), MERCER_BAD_FILE, "cut short");

    char line[64];
    fixture->draws = draws_from_seed(1);
    (void)snprintf(line, sizeof line, "line %" PRId64 ", column 'x'",
                   a.rows + 2 * result.rows.skipped + 2);
    save_long_file(fixture, "wT", "1..,2,\n");
    assert_fails(fixture, load(fixture, NULL, &request, &result), MERCER_BAD_FILE, line);
}

static void written_matrices_read_back(void **state) {
    Fixture *fixture = *state;
    for (int k = 0; k < 4; k++) {
        Matrix a = matrix_transposed(random_matrix(fixture, (Precision)(k % 2), 3, 50));
        mercer_output *output = NULL;
        assert_ok(fixture, mercer_output_open(fixture->context, path, &output));
        assert_ok(fixture,
                  k < 2 ? mercer_table_write_npy(fixture->context, output, &a)
                        : mercer_table_write_csv(fixture->context, output, NULL, NULL, 0, &a));
        assert_ok(fixture, mercer_output_commit(fixture->context, output));
        mercer_output_destroy(output);
        Result result = {0};
        assert_ok(fixture, load(fixture, NULL, NULL, &result));
        assert_int_equal(result.rows.inputs.rows, a.rows);
        for (int64_t i = 0; i < a.rows * a.columns; i++)
            assert_close(matrix_get(result.rows.inputs, i / 3, i % 3), matrix_get(a, i / 3, i % 3),
                         0);
    }
}

/* Whatever the bytes, the answer is a table of finite numbers or a message about the file. */
static void random_text_is_read_or_refused(void **state) {
    Fixture *fixture = *state;
    static const char alphabet[] = "0112359,,,;;..\n\n\n\r\t  \"\"#-ea\xC3";
    int accepted = 0;
    for (int trial = 0; trial < 3000; trial++) {
        char text[40] = {0};
        for (int i = 0; i < trial % 40; i++)
            text[i] = alphabet[(int)(draw_uniform(&fixture->draws) * (sizeof alphabet - 1))];
        save(text, "wT");
        Result result = {0};
        int64_t row = 0, column = 0;
        mercer_status status = load(fixture, NULL, NULL, &result);
        if (status != MERCER_OK)
            assert_fails(fixture, status, MERCER_BAD_FILE, path);
        else
            assert_false(matrix_find_nonfinite(result.rows.inputs, &row, &column));
        accepted += status == MERCER_OK;
        arena_release(&fixture->arena);
    }
    assert_true(accepted > 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_spelling_gives_the_same_table), TEST(doubtful_files_get_their_cause),
        TEST(columns_are_read_as_requested),       TEST(names_match_exactly_and_then_loosely),
        TEST(long_files_are_exact_and_bounded),    TEST(written_matrices_read_back),
        TEST(random_text_is_read_or_refused)};
    int file = mkstemp(path);
    if (file < 0)
        return 1;
    close(file);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    return failures;
}
