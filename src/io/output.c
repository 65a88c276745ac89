#include "base/context.h"
#include "io/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <mercer/output.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 1 << 16,
    MAX_WRITE = 1 << 30, /* macOS refuses a write of 2 GB */
    MAX_LINKS = 40
};

/* Not a FILE, which gives up when a signal arrives and flushes what should be discarded. */
struct mercer_output {
    int file;  /* -1 once committed */
    int error; /* of the first failure, after which nothing more may succeed */
    Replacement replacement;
    size_t buffered;
    char label[MESSAGE_CAPACITY / 2];
    char buffer[BUFFER_SIZE];
};

/* The open descriptor that a path stands for, or -1. */
static int descriptor_named(const char *path) {
    static const char *const FOLDERS[] = {"/dev/fd/", "/proc/self/fd/", NULL};
    for (const char *const *folder = FOLDERS; *folder; folder++) {
        size_t length = strlen(*folder);
        if (strncmp(path, *folder, length) != 0)
            continue;
        char *end = NULL;
        long number = strtol(path + length, &end, 10);
        if (end > path + length && !*end && number >= 0 && number <= INT_MAX)
            return (int)number;
    }
    return -1;
}

/* Unlike realpath, this accepts a target that does not exist yet and stops at a descriptor. */
static bool follow_links(const char *path, char target[PATH_MAX]) {
    char link[PATH_MAX];
    size_t kept = 0;
    for (int count = 0; count < MAX_LINKS; count++) {
        if (kept + strlen(path) >= PATH_MAX) {
            errno = ENAMETOOLONG;
            return false;
        }
        memcpy(target + kept, path, strlen(path) + 1);
        ssize_t length = descriptor_named(target) < 0 ? readlink(target, link, PATH_MAX - 1) : -1;
        if (length < 0)
            return true;
        link[length] = '\0';
        const char *slash = strrchr(target, '/');
        kept = slash && link[0] != '/' ? (size_t)(slash + 1 - target) : 0;
        path = link;
    }
    errno = ELOOP;
    return false;
}

/* Opening its path again would lose the position of a file that the shell redirected it to. */
static bool share_descriptor(mercer_output *output, int descriptor) {
    output->file = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (output->file >= 0 && (fcntl(output->file, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return true;
    errno = EBADF;
    return false;
}

static bool open_destination(mercer_output *output, const char *path) {
    if (strcmp(path, "-") == 0)
        return share_descriptor(output, STDOUT_FILENO);
    char target[PATH_MAX];
    if (!follow_links(path, target))
        return false;
    if (descriptor_named(target) >= 0)
        return share_descriptor(output, descriptor_named(target));
    /* Going by `path` leaves in force the system's rules on whose links may be followed. */
    struct stat old;
    if (stat(path, &old) != 0)
        return errno == ENOENT &&
               replacement_begin(&output->replacement, target, NULL, &output->file);
    if (S_ISREG(old.st_mode))
        return replacement_begin(&output->replacement, target, &old, &output->file);
    output->file = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    return output->file >= 0;
}

static mercer_status fail(mercer_context *context, mercer_output *output, int error) {
    output->error = error;
    return FAIL(context, MERCER_IO_ERROR, "cannot write %s: %s", output->label, strerror(error));
}

mercer_status mercer_output_open(mercer_context *context, const char *path,
                                 mercer_output **output) {
    REQUIRE(context, output);
    *output = NULL;
    REQUIRE(context, path);
    mercer_output *opened = calloc(1, sizeof *opened);
    if (!opened)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    opened->file = -1;
    opened->replacement = NO_REPLACEMENT;
    if (strcmp(path, "-") == 0)
        (void)snprintf(opened->label, sizeof opened->label, "to standard output");
    else
        (void)snprintf(opened->label, sizeof opened->label, "'%s'", path);
    if (!open_destination(opened, path)) {
        mercer_status status = fail(context, opened, errno);
        mercer_output_destroy(opened);
        return status;
    }
    *output = opened;
    return MERCER_OK;
}

static mercer_status write_all(mercer_context *context, mercer_output *output, const char *bytes,
                               size_t size) {
    while (size > 0) {
        ssize_t written = write(output->file, bytes, size < MAX_WRITE ? size : MAX_WRITE);
        if (written > 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (written == 0) {
            return fail(context, output, ENOSPC);
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = output->file, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return fail(context, output, errno);
        }
    }
    return MERCER_OK;
}

static mercer_status flush(mercer_context *context, mercer_output *output) {
    size_t size = output->buffered;
    output->buffered = 0;
    return write_all(context, output, output->buffer, size);
}

static mercer_status check_usable(mercer_context *context, mercer_output *output) {
    REQUIRE(context, output);
    if (output->error)
        return fail(context, output, output->error);
    if (output->file < 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "the output is committed already");
    return MERCER_OK;
}

mercer_status mercer_output_write(mercer_context *context, mercer_output *output, const void *bytes,
                                  size_t size) {
    TRY(check_usable(context, output));
    if (size == 0)
        return MERCER_OK;
    REQUIRE(context, bytes);
    if (size > BUFFER_SIZE - output->buffered)
        TRY(flush(context, output));
    if (size >= BUFFER_SIZE)
        return write_all(context, output, bytes, size);
    memcpy(output->buffer + output->buffered, bytes, size);
    output->buffered += size;
    return MERCER_OK;
}

mercer_status mercer_output_commit(mercer_context *context, mercer_output *output) {
    TRY(check_usable(context, output));
    TRY(flush(context, output));
    if (output->replacement.folder >= 0 && !replacement_commit(&output->replacement, output->file))
        return fail(context, output, errno);
    int closed = close(output->file);
    output->file = -1;
    return closed == 0 ? MERCER_OK : fail(context, output, errno);
}

void mercer_output_destroy(mercer_output *output) {
    if (!output)
        return;
    if (output->file >= 0)
        close(output->file);
    replacement_end(&output->replacement);
    free(output);
}
