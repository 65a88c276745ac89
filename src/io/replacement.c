#include "io/replacement.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#ifndef O_PATH
#define O_PATH O_RDONLY
#endif

enum {
    MAX_DRAFT_NAMES = 10000,
    PERMISSION_BITS = 0777,
    WRITE_BITS = 0222,
    NEW_FILE_MODE = 0666
};

static bool fail_with(int error) {
    errno = error;
    return false;
}

static bool open_folder(Replacement *replacement, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    if (!*name)
        return fail_with(ENOENT);
    if (snprintf(replacement->name, sizeof replacement->name, "%s", name) > NAME_MAX ||
        snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path) >= PATH_MAX)
        return fail_with(ENAMETOOLONG);
    replacement->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return replacement->folder >= 0;
}

/* Renaming would ignore the old file's permissions, and would meet a sticky folder's too late. */
static bool may_replace(const Replacement *replacement, const struct stat *old) {
    struct stat folder;
    if (faccessat(replacement->folder, replacement->name, W_OK, AT_EACCESS) != 0 ||
        fstat(replacement->folder, &folder) != 0)
        return false;
    if (!(old->st_mode & WRITE_BITS))
        return fail_with(EACCES);
    uid_t user = geteuid();
    if ((folder.st_mode & S_ISVTX) && user != 0 && user != old->st_uid && user != folder.st_uid)
        return fail_with(EPERM);
    return true;
}

/* A file without a name vanishes if the process is killed. Naming it later takes /proc. */
static int create_unnamed(int folder, mode_t mode) {
#ifdef O_TMPFILE
    if (access("/proc/self/fd", X_OK) == 0)
        return openat(folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
#endif
    (void)folder, (void)mode;
    return -1;
}

/* Gives `file` an unused name, or creates a file of that name if `file` is -1. mkstemp would not
 * do: it ignores the umask, which a thread cannot read without changing it. */
static int name_draft(Replacement *replacement, int file, mode_t mode) {
    char source[NAME_MAX];
    (void)snprintf(source, sizeof source, "/proc/self/fd/%d", file);
    char *name = replacement->draft_name;
    for (int attempt = 0; attempt < MAX_DRAFT_NAMES; attempt++) {
        (void)snprintf(name, NAME_MAX, ".mercer-%ld-%d.tmp", (long)getpid(), attempt);
        int result =
            file < 0
                ? openat(replacement->folder, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode)
                : linkat(AT_FDCWD, source, replacement->folder, name, AT_SYMLINK_FOLLOW);
        if (result >= 0)
            return file < 0 ? result : file;
        if (errno != EEXIST)
            break;
    }
    *name = '\0';
    return -1;
}

/* Only root can give a file away, and some file systems have no owners or modes. A file whose group
 * cannot be kept grants its new group no more than it grants everyone. */
static void inherit_permissions(int file, const struct stat *old) {
    mode_t mode = old->st_mode & PERMISSION_BITS;
    if (fchown(file, old->st_uid, old->st_gid) != 0 && fchown(file, (uid_t)-1, old->st_gid) != 0)
        mode &= (mode_t)~S_IRWXG | (mode_t)((mode & S_IRWXO) << 3);
    fchmod(file, mode);
}

bool replacement_begin(Replacement *replacement, const char *path, const struct stat *old,
                       int *file) {
    if (!open_folder(replacement, path) || (old && !may_replace(replacement, old)))
        return false;
    mode_t mode = old ? old->st_mode & S_IRWXU : NEW_FILE_MODE;
    *file = create_unnamed(replacement->folder, mode);
    if (*file < 0)
        *file = name_draft(replacement, -1, mode);
    if (*file >= 0 && old)
        inherit_permissions(*file, old);
    return *file >= 0;
}

/* Makes a rename survive a power cut. Where this fails, the path still holds one whole file. */
static void flush_folder(int folder) {
    int readable = openat(folder, ".", O_RDONLY | O_CLOEXEC);
    if (readable >= 0) {
        fsync(readable);
        close(readable);
    }
}

bool replacement_commit(Replacement *replacement, int file) {
    int folder = replacement->folder;
    if (fsync(file) != 0 || (!*replacement->draft_name && name_draft(replacement, file, 0) < 0) ||
        renameat(folder, replacement->draft_name, folder, replacement->name) != 0)
        return false;
    *replacement->draft_name = '\0';
    flush_folder(folder);
    return true;
}

void replacement_end(Replacement *replacement) {
    if (*replacement->draft_name)
        unlinkat(replacement->folder, replacement->draft_name, 0);
    if (replacement->folder >= 0)
        close(replacement->folder);
    *replacement = NO_REPLACEMENT;
}
