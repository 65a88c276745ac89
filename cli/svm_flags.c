#include "svm_flags.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *take_text(SvmFlag *flag) {
    if (!*flag->next)
        fail(flag->job, "%s needs a value", flag->spelling);
    return *flag->next++;
}

double take_number(SvmFlag *flag) {
    const char *text = take_text(flag);
    char *end = NULL;
    double number = strtod(text, &end);
    if (end == text || *end || !isfinite(number))
        fail(flag->job, "%s is '%s', but must be a finite number", flag->spelling, text);
    return number;
}

int take_whole(SvmFlag *flag, int least, int most) {
    double number = take_number(flag);
    if (number < least || number > most || number != floor(number))
        fail(flag->job, "%s is %g, but must be a whole number from %d to %d", flag->spelling,
             number, least, most);
    return (int)number;
}

void parse_svm_flags(Job *job, SvmFlagTaker take, void *settings) {
    int64_t count = 0, left = 0;
    while (job->arguments[count])
        count++;
    char **rest = allocate(job, count + 1, sizeof *rest);
    bool flags_ended = false;
    for (SvmFlag flag = {job, .next = job->arguments}; *flag.next;) {
        char *argument = *flag.next++;
        flag.spelling = argument;
        flags_ended |= strcmp(argument, "--") == 0;
        /* This also finds the NUL of a lone dash. */
        if (flags_ended || argument[0] != '-' || strchr("-q", argument[1]))
            rest[left++] = argument;
        else if ((argument[2] && argument[1] != 'w') || !take(&flag, argument[1], settings))
            fail(job, "%s has no option %s; see `mercer %s --help`", job->command->name, argument,
                 job->command->name);
    }
    parse_arguments(job, rest);
}

mercer_dataset read_svm_data(Job *job) {
    check(job, mercer_libsvm_data_read(job->context, job->operands[0], &job->libsvm_data));
    mercer_dataset data = mercer_libsvm_dataset(job->libsvm_data);
    if (data.x.rows == 0)
        fail(job, "%s has no rows", job->operands[0]);
    return data;
}
