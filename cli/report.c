#include "report.h"

#include "files.h"
#include "terminal.h"

#include <math.h>
#include <string.h>

enum {
    ITEMS_SHOWN = 20,
    TABLE_WIDTH = 13
};

static void print_value(json_t *value);

static void print_array(const json_t *array) {
    size_t count = json_array_size(array);
    for (size_t i = 0; i < count && i < ITEMS_SHOWN; i++) {
        bool nested = json_is_array(json_array_get(array, i));
        printf("%s%s", i ? ", " : "", nested ? "(" : "");
        print_value(json_array_get(array, i));
        printf("%s", nested ? ")" : "");
    }
    if (count > ITEMS_SHOWN)
        printf(" and %zu more", count - ITEMS_SHOWN);
}

static void print_object(json_t *object) {
    const char *key = NULL, *separator = "";
    json_t *value = NULL;
    putchar('(');
    json_object_foreach(object, key, value) {
        printf("%s", separator);
        print_escaped(stdout, key);
        putchar(' ');
        print_value(value);
        separator = ", ";
    }
    putchar(')');
}

static void print_value(json_t *value) {
    if (json_is_string(value))
        print_escaped(stdout, json_string_value(value));
    else if (json_is_integer(value))
        printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        printf("%.6g", json_real_value(value));
    else if (json_is_array(value))
        print_array(value);
    else if (json_is_object(value))
        print_object(value);
    else
        printf("%s", json_is_null(value) ? "none" : json_is_true(value) ? "yes" : "no");
}

/* A list of objects with the same numeric keys, as a table that starts at a column of the page. */
static void print_table(json_t *rows, int indent) {
    for (size_t line = 0; line <= json_array_size(rows); line++) {
        const char *key = NULL;
        json_t *value = NULL;
        printf("%*s", line ? indent : 0, "");
        json_object_foreach(json_array_get(rows, line ? line - 1 : 0), key, value) {
            if (line)
                printf("%-*.*g", TABLE_WIDTH, json_is_integer(value) ? 15 : 6,
                       json_number_value(value));
            else
                printf("%-*s", TABLE_WIDTH, key);
        }
        printf("%s", line < json_array_size(rows) ? "\n" : "");
    }
}

static bool is_listed(const char *key, const json_t *value) {
    return strcmp(key, "notes") != 0 && strcmp(key, "weights") != 0 && !json_is_null(value) &&
           !(json_is_array(value) && json_array_size(value) == 0);
}

static void print_entries(json_t *report) {
    const char *key = NULL;
    json_t *value = NULL;
    size_t width = 0;
    json_object_foreach(report, key, value) {
        if (is_listed(key, value) && strlen(key) > width)
            width = strlen(key);
    }
    json_object_foreach(report, key, value) {
        if (!is_listed(key, value))
            continue;
        print_escaped(stdout, key);
        printf("%*s", (int)(width - strlen(key)) + 2, "");
        if (strcmp(key, "sizes") == 0)
            print_table(value, (int)width + 2);
        else
            print_value(value);
        putchar('\n');
    }
}

static void take_report(Job *job, json_t *report) {
    job->report = report;
    if (!report)
        fail(job, "out of memory");
}

static void print_taken(Job *job, int64_t weights_left_out) {
    json_t *report = job->report;
    /* Standard output may be carrying the model itself. */
    if (job->flags[FLAG_OUTPUT] && strcmp(output_path(job), "-") == 0)
        return;
    if (!job->flags[FLAG_JSON]) {
        print_entries(report);
        print_weights(json_object_get(report, "weights"), weights_left_out);
    } else if (json_dumpf(report, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII) == 0) {
        putchar('\n');
    } else if (!ferror(stdout)) {
        fail(job, "out of memory");
    }
}

void print_report(Job *job, json_t *report) {
    take_report(job, report);
    print_taken(job, 0);
}

/* json_real gives NULL for a score that is not finite: "o?" makes that null, and "o*" omits it. */
json_t *describe_scores(mercer_scores scores, json_t *more) {
    json_t *report =
        !isnan(scores.accuracy)
            ? json_pack("{s:f}", "accuracy", scores.accuracy)
            : json_pack("{s:o?, s:o?, s:o?, s:o*, s:o*}", "rmse", json_real(scores.rmse), "mae",
                        json_real(scores.mae), "r2", json_real(scores.r2), "nll",
                        json_real(scores.nll), "coverage95", json_real(scores.coverage95));
    if (json_object_update_new(report, more) == 0)
        return report;
    json_decref(report);
    return NULL;
}

void print_model_report(Job *job) {
    take_report(job, json_loads(mercer_model_report(job->model), 0, NULL));
    print_taken(job, add_weights(job, job->report));
    const json_t *notes = json_object_get(job->report, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (json_is_string(json_array_get(notes, i)))
            note(job, "%s", json_string_value(json_array_get(notes, i)));
}
