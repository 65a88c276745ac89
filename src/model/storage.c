/* Saving and loading, to files and to memory. */
#include "io/model_file.h"
#include "kernel/kernel.h"
#include "model/libsvm/libsvm.h"
#include "model/model.h"

#include <errno.h>
#include <mercer/output.h>
#include <string.h>
#include <sys/stat.h>

static mercer_status lay_out(mercer_context *context, Arena *arena, const mercer_model *model,
                             bool sealed, ModelFile *file) {
    if (model->kernel && kernel_has_callback(model->kernel))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the model cannot be saved, because its kernel is a callback: a file can hold "
                    "only a kernel expression");
    State state = model->state;
    if (model->kind->complete)
        TRY(model->kind->complete(context, arena, model, sealed, &state));
    return model_file_lay_out(context, arena, &state, sealed, file);
}

static void release_output(void *output) {
    mercer_output_destroy(output);
}

static mercer_status save(mercer_context *context, Arena *arena, const mercer_model *model,
                          const char *path) {
    ModelFile file;
    mercer_output *output = NULL;
    TRY(lay_out(context, arena, model, true, &file));
    TRY(mercer_output_open(context, path, &output));
    TRY(arena_adopt(context, arena, output, release_output));
    for (int i = 0; i < file.piece_count; i++)
        TRY(mercer_output_write(context, output, file.pieces[i].data, file.pieces[i].size));
    return mercer_output_commit(context, output);
}

mercer_status mercer_model_save(mercer_context *context, const mercer_model *model,
                                const char *path) {
    REQUIRE(context, model);
    Arena arena = {0};
    return arena_finish(&arena, save(context, &arena, model, path));
}

static mercer_status serialize(mercer_context *context, Arena *arena, const mercer_model *model,
                               char *buffer, size_t capacity, size_t *size) {
    ModelFile file;
    TRY(lay_out(context, arena, model, buffer != NULL, &file));
    *size = file.size;
    if (!buffer)
        return MERCER_OK;
    if (capacity < file.size)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "capacity is %zu, but the model takes %zu bytes", capacity, file.size);
    for (int i = 0; i < file.piece_count; i++) {
        memcpy(buffer, file.pieces[i].data, file.pieces[i].size);
        buffer += file.pieces[i].size;
    }
    return MERCER_OK;
}

mercer_status mercer_model_serialize(mercer_context *context, const mercer_model *model,
                                     void *buffer, size_t capacity, size_t *size) {
    REQUIRE(context, model);
    REQUIRE(context, size);
    Arena arena = {0};
    return arena_finish(&arena, serialize(context, &arena, model, buffer, capacity, size));
}

static mercer_status read_and_open(mercer_context *context, FILE *stream, int64_t size,
                                   mercer_model **model) {
    TRY(model_create(context, model));
    TRY(model_file_read(context, stream, size, &(*model)->state));
    mercer_status status = model_open(context, *model);
    /* The file is the only argument that a kind can object to. */
    return status == MERCER_OK || status == MERCER_OUT_OF_MEMORY ? status : MERCER_BAD_FILE;
}

/* Closes the stream, which is NULL if opening it has just failed. */
static mercer_status load(mercer_context *context, FILE *stream, int64_t size,
                          mercer_model **model) {
    if (!stream)
        return FAIL(context, MERCER_IO_ERROR, "%s", strerror(errno));
    mercer_status status = read_and_open(context, stream, size, model);
    (void)fclose(stream);
    if (status != MERCER_OK) {
        mercer_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

mercer_status mercer_model_load(mercer_context *context, const char *path, mercer_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    REQUIRE(context, path);
    FILE *stream = fopen(path, "rbe");
    struct stat facts;
    bool has_size = stream && fstat(fileno(stream), &facts) == 0 && S_ISREG(facts.st_mode);
    if (has_size && libsvm_model_recognise(fileno(stream))) {
        (void)fclose(stream);
        return libsvm_load(context, path, model);
    }
    mercer_status status = load(context, stream, has_size ? facts.st_size : ANY_SIZE, model);
    if (status != MERCER_OK)
        return FAIL(context, status, "cannot load '%.500s': %s", path, context->message);
    return MERCER_OK;
}

mercer_status mercer_model_deserialize(mercer_context *context, const void *buffer, size_t size,
                                       mercer_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    if (size == 0)
        return FAIL(context, MERCER_BAD_FILE, "cannot load the model: the buffer is empty");
    REQUIRE(context, buffer);
    mercer_status status =
        load(context, fmemopen((void *)buffer, size, "rb"), (int64_t)size, model);
    if (status != MERCER_OK)
        return FAIL(context, status, "cannot load the model: %s", context->message);
    return MERCER_OK;
}
