#include "commands.h"

#include <stdio.h>

enum {
    HELP_COLUMN = 24
};

static void print_description(int width, const char *help) {
    if (width >= HELP_COLUMN - 1) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", help);
}

static void print_flags(const Command *command, FlagId first, FlagId end) {
    for (FlagId id = first; id < end; id++) {
        const Flag *flag = &FLAGS[id];
        const char *help = command_flag_help(command, id);
        if (!help)
            continue;
        int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("  ");
        width += printf("--%s %s", flag->name, flag->value ? flag->value : "");
        print_description(width, help);
    }
}

/* A switch is shown in the form that changes its default. */
static void print_options(const mercer_option *table, const void *defaults) {
    for (const mercer_option *option = table; option->name; option++) {
        bool negated = option->type == MERCER_OPTION_FLAG &&
                       *(const bool *)((const char *)defaults + option->offset);
        int width =
            printf("  %s%s%s", dashes_for(option->name), negated ? "no-" : "", option->name);
        if (option->type == MERCER_OPTION_NUMBER)
            width += printf(" NUMBER");
        for (int i = 0; option->type == MERCER_OPTION_CHOICE && option->choices[i]; i++)
            width += printf("%c%s", i ? '|' : ' ', option->choices[i]);
        char help[256];
        (void)snprintf(help, sizeof help, "%s%s", negated ? "do not " : "", option->help);
        print_description(width, help);
    }
}

static void print_overview(void) {
    puts("Kernel methods on tables.\n\nUsage: mercer COMMAND [OPTIONS]\n\nCommands:");
    for (const Command *command = COMMANDS; command->name; command++)
        printf("  %-11s %s\n", command->name, command->summary);
    puts("\nExamples:");
    for (const Command *command = COMMANDS; command->name; command++)
        printf("  %s\n", command->example);
    puts("\n`mercer COMMAND --help` lists a command's options, and `mercer --version` prints the "
         "version.");
}

void print_help(const Command *command) {
    if (!command) {
        print_overview();
        return;
    }
    printf("%s.\n\nUsage: mercer %s %s [OPTIONS]\n", command->summary, command->name,
           command->usage);
    if (command->libsvm_flags) {
        printf("\n%s\nIt also takes --threads N, --memory SIZE and --seed N.\n\nExample:\n  %s\n",
               command->libsvm_flags, command->example);
        return;
    }
    if (command->flags[0].help) {
        putchar('\n');
        print_flags(command, 0, FLAG_ENCODING);
    }
    if (command->option_table) {
        CommandOptions defaults;
        command->init(&defaults);
        print_options(command->option_table(), &defaults);
    }
    for (const Model *model = MODELS; command->fits && model->name; model++) {
        ModelOptions defaults;
        model->init(&defaults);
        printf("\nWith --model %s (%s):\n", model->name, model->summary);
        print_options(model->option_table(), &defaults);
    }
    if (command->reads_tables) {
        mercer_table_options defaults;
        mercer_table_options_init(&defaults, sizeof defaults);
        puts("\nDATA is CSV, .npy or in LIBSVM's format, plain or gzipped. COLS are "
             "names,\nzero-based indices or ranges such as 0-7, with commas between.\nWhere the "
             "layout is not found by itself:");
        print_options(mercer_table_option_table(), &defaults);
        print_flags(command, FLAG_ENCODING, FLAG_THREADS);
    }
    puts("\nIn every command, - stands for standard input or output, and:");
    print_flags(command, FLAG_THREADS, FLAG_COUNT);
    printf("\nExample:\n  %s\n", command->example);
}
