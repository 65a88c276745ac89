#include "job.h"

#include <string.h>

static const Command *find_command(Job *job, const char *name) {
    for (const Command *command = COMMANDS; command->name; command++)
        if (strcmp(name, command->name) == 0)
            return command;
    fail(job, "'%s' is not a command; the command comes first, and `mercer --help` lists them",
         name);
}

int main(int argc, char **argv) {
    (void)setvbuf(stderr, NULL, _IOLBF, BUFSIZ);
    Job job = {.context = mercer_context_create()};
    if (!job.context)
        fail(&job, "out of memory");
    if (argc < 2)
        fail(&job, "give a command; `mercer --help` lists them");

    const char *first = argv[1];
    if (strcmp(first, "--version") == 0) {
        printf("mercer %s\n", mercer_version());
    } else if (!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help")) {
        print_help(argc > 2 ? find_command(&job, argv[2]) : NULL);
    } else {
        job.command = find_command(&job, first);
        parse_arguments(&job, argv + 2);
        job.command->run(&job);
    }
    finish(&job);
}
