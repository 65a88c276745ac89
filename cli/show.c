#include "files.h"
#include "report.h"

void run_show(Job *job) {
    load_model(job);
    print_model_report(job);
}
