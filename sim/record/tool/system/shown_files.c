/*
 * Puts the files of cpu_files.c and process_files.c in place of the host's. An open file is a
 * memfd. An open folder is one of the host's, whose listing is answered here.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/system/perf.h"

#include <pub_tool_libcprint.h>

enum { PATH_ROOM = 256, MOST_FOLDERS = 32, CALL_OPENAT2 = 437 };
enum { OPEN_FOLDER = 0200000, OPEN_CLOSE_ON_EXEC = 02000000, CLOSE_RANGE_ON_EXEC = 4 };
enum { ENTRY_FOLDER = 4, ENTRY_FILE = 8 };

static struct folder {
    Bool is_open;
    UInt fd, next_file;
    HChar path[PATH_ROOM];
} folders[MOST_FOLDERS];

static Bool has_opened_folders;

static struct folder *folder_of(UWord fd)
{
    for (UInt i = 0; has_opened_folders && i < MOST_FOLDERS; i++)
        if (folders[i].is_open && folders[i].fd == (UInt)fd)
            return &folders[i];
    return NULL;
}

static void forget(UInt first, UInt last)
{
    for (UInt i = 0; has_opened_folders && i < MOST_FOLDERS; i++)
        folders[i].is_open &= folders[i].fd < first || folders[i].fd > last;
}

static void remember(UInt fd, const HChar *path)
{
    for (UInt i = 0; i < MOST_FOLDERS; i++) {
        if (!folders[i].is_open) {
            folders[i] = (struct folder){ .is_open = True, .fd = fd };
            VG_(strcpy)(folders[i].path, path);
            has_opened_folders = True;
            return;
        }
    }
}

/* The whole path, with no empty or "." parts. False if it cannot be one of those shown. */
static Bool resolve(UWord folder_fd, Addr name, HChar *path)
{
    const struct folder *base = folder_of(folder_fd);
    HChar given[PATH_ROOM / 2], *rest;
    UInt size = 0;

    do {
        if (size == sizeof given || !copy_from_guest(given + size, name + size, 1))
            return False;
        if (size == 1 && !base && (given[0] != '/' || !VG_(strchr)("/.ps", given[1])))
            return False;
    } while (given[size++]);
    if (size == 1)
        return False;
    VG_(strcpy)(path, given[0] == '/' ? "" : base->path);
    for (const HChar *part = VG_(strtok_r)(given, "/", &rest); part;
         part = VG_(strtok_r)(NULL, "/", &rest))
        if (VG_(strcmp)(part, "."))
            VG_(strcat)(VG_(strcat)(path, "/"), part);
    return !VG_(strstr)(path, "/..");
}

/* The part of that file's path that is inside the folder, or NULL. */
static const HChar *inside(const HChar *folder, UInt file)
{
    const HChar *rest = after_start(cpu_files_path(file), folder);

    return rest && *rest == '/' ? rest + 1 : NULL;
}

static Bool is_shown_folder(const HChar *path)
{
    for (UInt i = 0; after_start(path, CPU_FOLDER) && cpu_files_path(i); i++)
        if (inside(path, i))
            return True;
    return False;
}

/* What follows the number in the path of one CPU, or NULL. */
static const HChar *after_cpu(const HChar *path)
{
    const HChar *number = after_start(path, CPU_FOLDER "/cpu");

    return number && VG_(isdigit)(*number) ? number + VG_(strspn)(number, "0123456789") : NULL;
}

/* Makes the call on the host's nearest likeness of the path. */
static Long ask_host(struct call call, UInt name_index, const HChar *path, Bool is_folder)
{
    HChar likeness[PATH_ROOM];

    if (after_cpu(path))
        VG_(sprintf)(likeness, CPU_FOLDER "/cpu0%s", after_cpu(path));
    else
        VG_(strcpy)(likeness, path);
    if (KERNEL(__NR_access, (UWord)likeness, 0) < 0)
        VG_(strcpy)(likeness, is_folder ? CPU_FOLDER : CPU_FOLDER "/online");
    call.arguments[name_index] = (UWord)likeness;
    return make_call(&call);
}

static Long open_text(const HChar *text, SizeT size, ULong flags)
{
    Long fd;

    if (flags & OPEN_FOLDER)
        return -VKI_ENOTDIR;
    if (flags & VKI_O_ACCMODE)
        return -VKI_EACCES;
    fd = KERNEL(__NR_memfd_create, (UWord) "pmusim", (flags & OPEN_CLOSE_ON_EXEC) != 0);
    if (fd >= 0)
        KERNEL(__NR_pwrite64, fd, (UWord)text, size, 0);
    return fd;
}

/* `flags` is NULL for a call that only looks. Where a name has a folder, that comes before it. */
static Bool answer_for_path(const struct call *call, UInt name_index, const ULong *flags,
                            Long *result)
{
    HChar path[PATH_ROOM];
    const HChar *text;
    Word size;

    if (!resolve(name_index ? call->arguments[0] : (UWord)VKI_AT_FDCWD, call->arguments[name_index],
                 path))
        return False;
    if ((text = process_files_program(path))) {
        struct call changed = *call;

        changed.arguments[name_index] = (UWord)text;
        *result = make_call(&changed);
    } else if (flags && (text = process_files_text(path, &size))) {
        *result = open_text(text, size, *flags);
    } else if ((text = perf_file_text(path))) {
        *result = flags ? open_text(text, VG_(strlen)(text), *flags)
                        : ask_host(*call, name_index, path, False);
    } else if ((text = cpu_files_text(path))) {
        /* Outside the devices, only the text is changed, and only of a file that the host has. */
        if (!after_start(path, "/sys/devices/") &&
            (!flags || *flags & VKI_O_ACCMODE || KERNEL(__NR_access, (UWord)path, 0) < 0))
            return False;
        *result = flags ? open_text(text, VG_(strlen)(text), *flags)
                        : ask_host(*call, name_index, path, False);
    } else if (is_shown_folder(path) || !VG_(strcmp)(path, "/proc") ||
               !VG_(strcmp)(path, NODE_FOLDER)) {
        *result = ask_host(*call, name_index, path, True);
        if (flags && *result >= 0)
            remember(*result, path);
    } else {
        *result = -VKI_ENOENT;
        return after_cpu(path) != NULL;
    }
    return True;
}

/* A folder is listed at the first of the files under it. */
static Long list(struct folder *folder, Addr buffer, UInt room)
{
    UInt used = 0;

    for (UInt *file = &folder->next_file; cpu_files_path(*file); ++*file) {
        const HChar *name = inside(folder->path, *file);
        const HChar *before = *file ? inside(folder->path, *file - 1) : NULL;
        SizeT length = name ? VG_(strcspn)(name, "/") : 0;
        struct vki_dirent64 entry = { .d_ino = *file + 1, .d_off = *file + 1 };

        if (!name || (before && !VG_(strncmp)(name, before, length + 1)))
            continue;
        entry.d_reclen =
            VG_ROUNDUP(__builtin_offsetof(struct vki_dirent64, d_name) + length + 1, 8);
        entry.d_type = name[length] ? ENTRY_FOLDER : ENTRY_FILE;
        VG_(memcpy)(entry.d_name, name, length);
        if (entry.d_reclen > room - used)
            return used ? (Long)used : -VKI_EINVAL;
        if (!copy_to_guest(buffer + used, &entry, entry.d_reclen))
            return -VKI_EFAULT;
        used += entry.d_reclen;
    }
    return used;
}

Bool shown_files_answer(const struct call *call, Long *result)
{
    const UWord *given = call->arguments;
    struct folder *folder;
    ULong flags;

    switch (call->number) {
    case __NR_open:
        return answer_for_path(call, 0, &(ULong){ given[1] }, result);
    case __NR_openat:
        return answer_for_path(call, 1, &(ULong){ given[2] }, result);
    case CALL_OPENAT2:
        return copy_from_guest(&flags, given[2], sizeof flags) &&
               answer_for_path(call, 1, &flags, result);
    case __NR_stat:
    case __NR_lstat:
    case __NR_access:
    case __NR_readlink:
    case __NR_getxattr:
    case __NR_lgetxattr:
        return answer_for_path(call, 0, NULL, result);
    case __NR_newfstatat:
    case __NR_statx:
    case __NR_readlinkat:
    case __NR_faccessat:
    case __NR_faccessat2:
        return answer_for_path(call, 1, NULL, result);
    case __NR_getdents64:
        if (!(folder = folder_of(given[0])) || !after_start(folder->path, CPU_FOLDER))
            return process_files_list(call, result);
        *result = list(folder, given[1], (UInt)given[2]);
        return True;
    case __NR_close: /* before it, since another thread may get the number before it returns */
        forget(given[0], given[0]);
        return False;
    default:
        return False;
    }
}

void shown_files_after_call(const struct call *call, Long result)
{
    const UWord *given = call->arguments;
    struct folder *folder = folder_of(given[0]);
    Word number = call->number;

    if (number == __NR_lseek && folder && given[2] == VKI_SEEK_SET) {
        folder->next_file = given[1];
    } else if (number == __NR_close_range && !(given[2] & CLOSE_RANGE_ON_EXEC)) {
        forget(given[0], given[1]);
    } else if ((number == __NR_dup || number == __NR_dup2 || number == __NR_dup3 ||
                (number == __NR_fcntl &&
                 (given[1] == VKI_F_DUPFD || given[1] == VKI_F_DUPFD_CLOEXEC))) &&
               (UInt)result != (UInt)given[0]) {
        forget(result, result);
        if (folder)
            remember(result, folder->path);
    }
}
