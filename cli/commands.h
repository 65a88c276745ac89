/* The commands, flags and models. These tables drive both parsing and help. */
#ifndef MERCER_CLI_COMMANDS_H
#define MERCER_CLI_COMMANDS_H

#include <mercer/mercer.h>

enum {
    MAX_OPERANDS = 3, /* files that flags name included */
    MAX_OWN_FLAGS = 20
};

#define POLY_BASIS "poly:"

typedef struct Job Job;

/* Flags from FLAG_THREADS on are taken by every command. */
typedef enum FlagId {
    FLAG_OUTPUT,
    FLAG_TARGETS,
    FLAG_INPUTS,
    FLAG_KERNEL,
    FLAG_MODEL,
    FLAG_TASK,
    FLAG_WEIGHT,
    FLAG_GROUP,
    FLAG_SIZES,
    FLAG_KEEP,
    FLAG_PROBA,
    FLAG_STD,
    FLAG_INTERVAL,
    FLAG_NOISE_COLUMN,
    FLAG_GRADIENT,
    FLAG_COMPONENTS,
    FLAG_PRIOR,
    FLAG_DRAWS,
    FLAG_APPLY,
    FLAG_SAVE,
    FLAG_DIMENSION,
    FLAG_PRIOR_COV,
    FLAG_BASIS,
    FLAG_COVARIANCE,
    FLAG_LIBSVM,
    FLAG_ENCODING,
    FLAG_THREADS,
    FLAG_DEVICE,
    FLAG_MEMORY,
    FLAG_SEED,
    FLAG_QUIET,
    FLAG_JSON,
    FLAG_HELP,
    FLAG_COUNT
} FlagId;

typedef struct Flag {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* what help calls its value; NULL for a switch */
    const char *help;  /* NULL where each command has its own */
} Flag;

typedef struct FlagUse {
    FlagId flag;
    const char *help;
} FlagUse;

/* The options of a command that has a table of its own in the library. */
typedef union CommandOptions {
    mercer_check_options check;
    mercer_repair_options repair;
    mercer_features_options features;
    mercer_validation_options validation;
} CommandOptions;

typedef struct Command {
    const char *name, *usage, *summary, *example;
    void (*run)(Job *job);
    int least_operands, most_operands;
    bool reads_tables, fits;      /* whether it takes the table's options, and a model's */
    FlagUse flags[MAX_OWN_FLAGS]; /* ends with a NULL help */
    const mercer_option *(*option_table)(void); /* or NULL */
    void (*init)(CommandOptions *options);
    const char *libsvm_flags; /* their help, for a command that parses them itself; or NULL */
} Command;

typedef union ModelOptions {
    mercer_auto_options automatic;
    mercer_kernel_ridge_options kernel_ridge;
    mercer_gp_options gp;
    mercer_linear_options linear;
    mercer_bayes_options bayes;
    mercer_svm_options svm;
} ModelOptions;

typedef enum Task {
    TASK_REGRESS,
    TASK_CLASSIFY,
    TASK_DETECT /* outliers, with no target */
} Task;

typedef struct Model {
    const char *name, *summary;
    const char *default_kernel; /* NULL for a model that takes no -k, and "" for one that chooses */
    Task task;
    bool encodes; /* whether its fit takes the table as it is */
    bool takes_basis, takes_covariance;
    const mercer_option *(*option_table)(void);
    void (*init)(ModelOptions *options);

    /* Makes the job's model, from its kernel and its model_options. */
    mercer_status (*fit)(Job *job, const mercer_dataset *data);
} Model;

extern const Flag FLAGS[FLAG_COUNT];

/* Both end with a NULL name. The first model is the default. */
extern const Command COMMANDS[];
extern const Model MODELS[];

static inline const char *dashes_for(const char *name) {
    return name[1] ? "--" : "-";
}

/* What the flag does in this command, or NULL if the command does not take it. */
const char *command_flag_help(const Command *command, FlagId flag);

void run_fit(Job *job);
void run_cv(Job *job);
void run_predict(Job *job);
void run_score(Job *job);
void run_show(Job *job);
void run_sample(Job *job);
void run_gram(Job *job);
void run_check(Job *job);
void run_repair(Job *job);
void run_features(Job *job);
void run_export(Job *job);
void run_svm_train(Job *job);
void run_svm_predict(Job *job);
void run_svm_scale(Job *job);

extern const char SVM_TRAIN_FLAGS[], SVM_PREDICT_FLAGS[], SVM_SCALE_FLAGS[];

void init_cv(CommandOptions *options);
void init_check(CommandOptions *options);
void init_repair(CommandOptions *options);
void init_features(CommandOptions *options);

/* Fills in the job from the arguments after the command's name, and sets up its context. */
void parse_arguments(Job *job, char **arguments);

/* Changes the job to the first model for this task that suits its flags, with their settings. */
void choose_model(Job *job, Task task);

/* The overview, for a NULL command. */
void print_help(const Command *command);

#endif
