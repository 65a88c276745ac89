#include "files.h"
#include "svm_flags.h"

const char SVM_SCALE_FLAGS[] =
    "  -l LOWER, -u UPPER    the limits of each feature (default: -1 and 1)\n"
    "  -y LOWER UPPER        scale the labels too, to these limits\n"
    "  -s FILE               save the ranges\n"
    "  -r FILE               use saved ranges and limits\n";

typedef struct Settings {
    mercer_libsvm_limits x, y;
    bool scales_labels;
    const char *save, *restore;
} Settings;

static bool take_flag(SvmFlag *flag, char letter, void *settings) {
    Settings *s = settings;
    if (letter == 'l' || letter == 'u') {
        *(letter == 'l' ? &s->x.lower : &s->x.upper) = take_number(flag);
    } else if (letter == 's' || letter == 'r') {
        *(letter == 's' ? &s->save : &s->restore) = take_text(flag);
    } else if (letter == 'y') {
        s->y.lower = take_number(flag);
        s->y.upper = take_number(flag);
        s->scales_labels = true;
    } else {
        return false;
    }
    return true;
}

static void tell_losses(Job *job, const Settings *s, mercer_libsvm_scaled scaled) {
    if (scaled.unranged)
        note(job, "left out %" PRId64 " feature%s with no range in %s, from index %" PRId64 " on",
             scaled.unranged, plural(scaled.unranged), s->restore, scaled.first_unranged);
    if (scaled.values_written > scaled.values_read)
        note(job,
             "the values other than 0 grew from %" PRId64 " to %" PRId64
             "; -l 0 keeps data sparse if none is negative",
             scaled.values_read, scaled.values_written);
}

void run_svm_scale(Job *job) {
    Settings s = {.x = {-1, 1}};
    parse_svm_flags(job, take_flag, &s);
    if (s.save && s.restore)
        fail(job, "give -s or -r, but not both");
    job->flags[FLAG_SAVE] = s.save;
    check_output(job);
    check_saving(job);
    (void)read_svm_data(job);
    check(job, mercer_libsvm_ranges_find(job->context, job->libsvm_data, s.x,
                                         s.scales_labels ? &s.y : NULL, &job->libsvm_ranges));
    if (s.restore)
        check(job, mercer_libsvm_ranges_restore(job->context, s.restore, job->libsvm_ranges));
    if (s.save) {
        job->flags[FLAG_OUTPUT] = s.save;
        check(job, mercer_libsvm_ranges_write(job->context, job->libsvm_ranges, begin_output(job)));
        end_output(job);
        job->flags[FLAG_OUTPUT] = NULL;
    }
    mercer_libsvm_scaled scaled;
    check(job, mercer_libsvm_scale(job->context, job->libsvm_ranges, job->libsvm_data,
                                   begin_output(job), &scaled));
    end_output(job);
    tell_losses(job, &s, scaled);
}
