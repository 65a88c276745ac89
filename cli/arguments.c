#include "job.h"
#include "terminal.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A model's option, kept until --model is known. */
typedef struct Setting {
    const char *name, *value;
    struct Setting *next;
} Setting;

typedef struct Parser {
    Job *job;
    char **next;
    const char *spelling; /* of the flag in hand, without its value */
    const char *attached; /* its value, if in the same argument */
    Setting **last_setting;
} Parser;

static const char *take_value(Parser *parser, bool wanted) {
    if (!wanted && parser->attached)
        fail(parser->job, "%s takes no value", parser->spelling);
    if (wanted && !parser->attached && !*parser->next)
        fail(parser->job, "%s needs a value", parser->spelling);
    return !wanted ? "" : parser->attached ? parser->attached : *parser->next++;
}

static bool take_flag(Parser *parser) {
    Job *job = parser->job;
    const char *spelling = parser->spelling;
    for (FlagId id = 0; id < FLAG_COUNT; id++) {
        const Flag *flag = &FLAGS[id];
        bool named =
            spelling[1] == '-' ? !strcmp(spelling + 2, flag->name) : spelling[1] == flag->letter;
        if (!named || !command_flag_help(job->command, id))
            continue;
        if (job->flags[id] && flag->value)
            fail(job, "%s is given twice", spelling);
        job->flags[id] = take_value(parser, flag->value != NULL);
        return true;
    }
    return false;
}

static const mercer_option *find_option(const mercer_option *option, const char *name) {
    while (option->name && strcmp(option->name, name) != 0)
        option++;
    return option->name ? option : NULL;
}

/* Takes the flag in hand if it is in one of the library's tables. A switch has a --no- form. */
static const mercer_option *take_option(Parser *parser, const mercer_option *table,
                                        const char **value) {
    const char *name = parser->spelling + 1 + (parser->spelling[1] == '-');
    bool negated = strncmp(name, "no-", 3) == 0;
    const mercer_option *option = find_option(table, negated ? name + 3 : name);
    if (!option || (negated && option->type != MERCER_OPTION_FLAG))
        return NULL;
    *value = take_value(parser, option->type != MERCER_OPTION_FLAG);
    if (option->type == MERCER_OPTION_FLAG)
        *value = negated ? "false" : "true";
    return option;
}

static void set_option(Job *job, const mercer_option *option, const char *value, void *options) {
    if (mercer_option_set(job->context, option, value, options) != MERCER_OK)
        fail(job, "%s%s", dashes_for(option->name), mercer_context_message(job->context));
}

static void parse_flag(Parser *parser, const char *argument) {
    Job *job = parser->job;
    size_t length = argument[1] == '-' ? strcspn(argument, "=") : 2;
    parser->spelling = format_text(job, "%.*s", (int)length, argument);
    parser->attached = argument[length] ? argument + length + (argument[length] == '=') : NULL;
    if (take_flag(parser))
        return;
    const char *value = NULL;
    const mercer_option *option = NULL;
    if (job->command->reads_tables &&
        (option = take_option(parser, mercer_table_option_table(), &value))) {
        set_option(job, option, value, &job->table_options);
        return;
    }
    if (job->command->option_table &&
        (option = take_option(parser, job->command->option_table(), &value))) {
        set_option(job, option, value, &job->options);
        return;
    }
    for (const Model *model = MODELS; job->command->fits && model->name && !option; model++)
        option = take_option(parser, model->option_table(), &value);
    if (!option)
        fail(job, "%s has no option %s; see `mercer %s --help`", job->command->name,
             parser->spelling, job->command->name);
    Setting *setting = allocate(job, 1, sizeof *setting);
    *setting = (Setting){option->name, value, NULL};
    *parser->last_setting = setting;
    parser->last_setting = &setting->next;
}

/* An option that was given but that the model lacks, or NULL. */
static const char *lacked_option(const Job *job, const Model *model, const Setting *settings) {
    if (job->flags[FLAG_KERNEL] && !model->default_kernel)
        return "kernel";
    if (job->flags[FLAG_NOISE_COLUMN] && strcmp(model->name, "gp") != 0)
        return "noise-column";
    if (job->flags[FLAG_BASIS] && !model->takes_basis)
        return "basis";
    if (job->flags[FLAG_COVARIANCE] && !model->takes_covariance)
        return "prior-cov";
    for (const Setting *setting = settings; setting; setting = setting->next)
        if (!find_option(model->option_table(), setting->name))
            return setting->name;
    return NULL;
}

/* A matrix of kernel values has no columns for the automatic fit to work on. */
static bool suits(const Job *job, const Model *model, const Setting *settings) {
    mercer_kernel *kernel = NULL;
    if (model->encodes && job->flags[FLAG_KERNEL])
        (void)mercer_kernel_parse(job->context, job->flags[FLAG_KERNEL], &kernel);
    bool precomputed = mercer_kernel_is_precomputed(kernel);
    mercer_kernel_destroy(kernel);
    return !precomputed && !lacked_option(job, model, settings);
}

/* The first model for the task that has the name given, if any. With `fitting`, it must also have
 * the options given. */
static const Model *find_model(const Job *job, Task task, bool fitting) {
    const char *name = job->flags[FLAG_MODEL];
    for (const Model *model = MODELS; model->name; model++) {
        if (model->task != task || (name ? strcmp(name, model->name) != 0 : task == TASK_DETECT))
            continue;
        if (!fitting ||
            (name ? !lacked_option(job, model, job->settings) : suits(job, model, job->settings)))
            return model;
    }
    return NULL;
}

void choose_model(Job *job, Task task) {
    const Model *model = find_model(job, task, true);
    model = model ? model : find_model(job, task, false);
    if (!model)
        fail(job, "--model %s cannot %s", job->flags[FLAG_MODEL], job->flags[FLAG_TASK]);
    const char *lacked = lacked_option(job, model, job->settings);
    if (lacked)
        fail(job, "--model %s has no option %s%s", model->name, dashes_for(lacked), lacked);
    job->task_is_open = false;
    job->model_kind = model;
    model->init(&job->model_options);
    for (const Setting *setting = job->settings; setting; setting = setting->next)
        set_option(job, find_option(model->option_table(), setting->name), setting->value,
                   &job->model_options);
}

/* Where the flags suit both regression and classes, the target will have the last word. */
static void choose_first_model(Job *job) {
    const char *given = job->flags[FLAG_TASK];
    Task task = TASK_REGRESS;
    while (task <= TASK_DETECT && !find_model(job, task, false))
        task++;
    if (task > TASK_DETECT)
        fail(job, "--model %s is not known; `mercer %s --help` lists the models",
             job->flags[FLAG_MODEL], job->command->name);
    if (given && strcmp(given, "regress") != 0 && strcmp(given, "classify") != 0)
        fail(job, "--task is '%s', but must be regress or classify", given);
    bool regresses = find_model(job, TASK_REGRESS, true);
    bool classifies = find_model(job, TASK_CLASSIFY, true);
    if (given ? strcmp(given, "classify") == 0 : classifies && !regresses)
        task = TASK_CLASSIFY;
    else if (given)
        task = TASK_REGRESS;
    choose_model(job, task);
    job->task_is_open = !given && regresses && classifies;
}

uint64_t parse_count(Job *job, FlagId flag, uint64_t most) {
    const char *text = job->flags[flag];
    char *end = NULL;
    errno = 0;
    uint64_t count = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || count > most)
        fail(job, "--%s is '%s', but must be a whole number that is not negative or huge",
             FLAGS[flag].name, text);
    return count;
}

/* 2G and 2GB are 2 * 1000^3 bytes, and 2GiB is 2 * 1024^3. */
static uint64_t parse_size(Job *job, const char *text) {
    static const char prefixes[] = "KMGT";
    char *unit = NULL;
    double bytes = strtod(text, &unit);
    unit += *unit == ' ';
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        bool binary = *++unit == 'i';
        unit += binary;
        bytes *= pow(binary ? 1024 : 1000, (double)(prefix - prefixes + 1));
    }
    if (!(bytes >= 1 && bytes < 0x1p63) || (*unit && strcasecmp(unit, "B") != 0))
        fail(job, "--memory is '%s', but must be a size such as 500M or 8G", text);
    return (uint64_t)bytes;
}

static void set_up_context(Job *job) {
    mercer_context *context = job->context;
    if (job->flags[FLAG_THREADS])
        check(job,
              mercer_context_set_threads(context, (int)parse_count(job, FLAG_THREADS, INT_MAX)));
    if (job->flags[FLAG_DEVICE])
        check(job, mercer_context_set_device(context, job->flags[FLAG_DEVICE]));
    if (job->flags[FLAG_MEMORY])
        mercer_context_set_memory(context, parse_size(job, job->flags[FLAG_MEMORY]));
    if (job->flags[FLAG_SEED])
        mercer_context_set_seed(context, parse_count(job, FLAG_SEED, UINT64_MAX));
    terminal_start(context, job->flags[FLAG_QUIET] != NULL);
}

static void add_operand(Job *job, const char *operand) {
    const Command *command = job->command;
    if (job->operand_count == command->most_operands)
        fail(job, "unexpected '%s'; usage: mercer %s %s", operand, command->name, command->usage);
    for (int i = 0; i < job->operand_count; i++)
        if (strcmp(operand, "-") == 0 && strcmp(job->operands[i], "-") == 0)
            fail(job, "only one file can be standard input");
    job->operands[job->operand_count++] = operand;
}

void parse_arguments(Job *job, char **arguments) {
    const Command *command = job->command;
    Parser parser = {.job = job, .next = arguments, .last_setting = &job->settings};
    mercer_table_options_init(&job->table_options, sizeof job->table_options);
    if (command->init)
        command->init(&job->options);
    for (bool flags_ended = false; *parser.next;) {
        const char *argument = *parser.next++;
        if (flags_ended || argument[0] != '-' || !argument[1])
            add_operand(job, argument);
        else if (strcmp(argument, "--") == 0)
            flags_ended = true;
        else
            parse_flag(&parser, argument);
        if (job->flags[FLAG_HELP]) {
            print_help(command);
            finish(job);
        }
    }
    if (job->operand_count < command->least_operands)
        fail(job, "a file is missing; usage: mercer %s %s", command->name, command->usage);
    job->table_options.encoding = job->flags[FLAG_ENCODING];
    if (command->fits)
        choose_first_model(job);
    set_up_context(job);
}
