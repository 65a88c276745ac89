/* The CPU back end's table, and the choice of instruction set. */
#include "backend/cpu/cpu.h"

#include "backend/cpu/subnormals.h"

#include <stdlib.h>
#include <string.h>

typedef struct InstructionSet {
    const char *name;
    bool supported;
    const Variant *float64, *float32;
} InstructionSet;

#ifdef __x86_64__
extern const Variant VARIANT_avx512_64, VARIANT_avx512_32, VARIANT_avx2_64, VARIANT_avx2_32,
    VARIANT_baseline_64, VARIANT_baseline_32;
#else
extern const Variant VARIANT_neon_64, VARIANT_neon_32;
#endif

/* The best one that the CPU supports and the environment allows, or one without a name. */
static InstructionSet choose_instruction_set(void) {
    const InstructionSet sets[] = {
#ifdef __x86_64__
        {"avx512", __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"),
         &VARIANT_avx512_64, &VARIANT_avx512_32},
        {"avx2", __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"), &VARIANT_avx2_64,
         &VARIANT_avx2_32},
        {"baseline", true, &VARIANT_baseline_64, &VARIANT_baseline_32},
#else
        {"neon", true, &VARIANT_neon_64, &VARIANT_neon_32},
#endif
    };
    const char *wanted = getenv("MERCER_ISA");
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++)
        if (sets[i].supported && (!wanted || !*wanted || strcmp(wanted, sets[i].name) == 0))
            return sets[i];
    return (InstructionSet){0};
}

const char *mercer_instruction_set(void) {
    return choose_instruction_set().name;
}

mercer_status cpu_variant(mercer_context *context, Precision precision, const Variant **variant) {
    InstructionSet set = choose_instruction_set();
    if (!set.name)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "MERCER_ISA is '%s', which this CPU does not run (x86-64 may have baseline, "
                    "avx2 and avx512; Arm has neon)",
                    getenv("MERCER_ISA"));
    *variant = precision == MERCER_FLOAT32 ? set.float32 : set.float64;
    return MERCER_OK;
}

static mercer_status stage(mercer_context *context, Arena *arena, Matrix host, Matrix *device) {
    (void)context, (void)arena;
    if (host.column_stride == 1 && host.row_stride == host.columns)
        memory_prefer_huge_pages(
            host.data, (size_t)(host.rows * host.columns * precision_size(host.precision)));
    *device = host;
    return MERCER_OK;
}

static mercer_status copy(mercer_context *context, Matrix source, Matrix destination) {
    (void)context;
    if (source.data != destination.data)
        matrix_copy(source, destination);
    return MERCER_OK;
}

static mercer_status descend(mercer_context *context, Matrix k, WorkingSet *set) {
    const Variant *variant;
    TRY(cpu_variant(context, k.precision, &variant));
    FloatMode mode = flush_subnormals();
    variant->descend(k, set);
    float_mode_restore(mode);
    return MERCER_OK;
}

const Backend *backend_of(const mercer_context *context) {
    static const Backend cpu = {.allocate = matrix_allocate,
                                .stage = stage,
                                .copy = copy,
                                .prepare = cpu_prepare,
                                .select = cpu_select,
                                .descend = descend,
                                .store = cpu_store,
                                .multiply = cpu_multiply,
                                .diagonal = cpu_diagonal,
                                .contract = cpu_contract,
                                .dense = &CPU_DENSE};
    (void)context;
    return &cpu;
}
