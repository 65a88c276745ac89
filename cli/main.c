#include "job.h"

#include <string.h>

static const Command *find_command(Job *job, const char *name) {
    for (const Command *command = COMMANDS; command->name; command++)
        if (strcmp(name, command->name) == 0)
            return command;
    fail(job, "'%s' is not a command; the command comes first, and `mercer --help` lists them",
         name);
}

static _Noreturn void run(Job *job, const char *name, char **arguments) {
    job->command = find_command(job, name);
    job->arguments = arguments;
    if (!job->command->libsvm_flags)
        parse_arguments(job, arguments);
    job->command->run(job);
    finish(job);
}

/* The program may be started through a link that is named after one of LIBSVM's tools. */
static void run_if_linked(Job *job, char **argv) {
    const char *slash = strrchr(argv[0], '/'), *name = slash ? slash + 1 : argv[0];
    for (const Command *command = COMMANDS; command->name; command++)
        if (command->libsvm_flags && strcmp(name, command->name) == 0)
            run(job, name, argv + 1);
}

int main(int argc, char **argv) {
    (void)setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    Job job = {.context = mercer_context_create()};
    if (!job.context)
        fail(&job, "out of memory");
    if (argc > 0)
        run_if_linked(&job, argv);
    if (argc < 2)
        fail(&job, "give a command; `mercer --help` lists them");

    const char *first = argv[1];
    if (strcmp(first, "--version") == 0) {
        printf("mercer %s\n", mercer_version());
    } else if (!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help")) {
        print_help(argc > 2 ? find_command(&job, argv[2]) : NULL);
    } else {
        run(&job, first, argv + 2);
    }
    finish(&job);
}
