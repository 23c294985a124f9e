#include "symbols/own_code.h"

#include "base/bits.h"
#include "symbols/short_name.h"

#include <string.h>

/* The list ends with NULL. */
static bool starts_with_any(const char *text, const char *const *starts)
{
    while (*starts && strncmp(text, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts;
}

bool is_system_module(const char *path)
{
    static const char *const folders[] = { "/usr/lib", "/usr/bin/", "/usr/sbin/", "/lib",
                                           "/bin/",    "/sbin/",    NULL };

    return starts_with_any(path, folders);
}

bool is_runtime_module(const char *path)
{
    static const char *const names[] = { "/libc.so", "/libstdc++.so", "/libc++.so", "/ld-", NULL };
    const char *name = strrchr(path, '/');

    return name && starts_with_any(name, names);
}

bool is_rust_placeholder(const char *path)
{
    return starts_with_any(path, (const char *const[]){ "/rustc/", "/rust/deps/", NULL });
}

static bool is_library_source(const char *path)
{
    static const char *const roots[] = { "/usr/include/", "/usr/local/include/", "/usr/lib",
                                         "/usr/src/rustc", NULL };
    static const char *const parts[] = { "/include/c++/", "/lib/gcc/", "/lib/clang/",
                                         "cargo/registry/", "/rustlib/" };

    for (size_t i = 0; i < ARRAY_LEN(parts); i++)
        if (strstr(path, parts[i]))
            return true;
    return starts_with_any(path, roots) || is_rust_placeholder(path);
}

/* C reserves a leading underscore for the implementation. */
static bool is_library_name(const char *name)
{
    static const char *const scopes[] = { "_", "std::", "core::", "alloc::", "hashbrown::", NULL };

    name = name_proper(name);
    return starts_with_any(name + strspn(name, "<&"), scopes);
}

/* Where a module has lines, the code that lacks them was linked in from elsewhere. */
static bool is_own(const struct place *place, const struct source_frame *frame)
{
    if (!frame->function)
        return false;
    return frame->file ? !is_library_source(frame->file)
                       : !place->module_has_lines && !is_library_name(frame->function);
}

struct own_line place_own_line(const struct place *place)
{
    struct source_frame innermost = place_frame(place);
    bool may_be_own = !place->module || !is_system_module(place->module);
    struct own_line found = { 0 };

    for (const struct source_frame *frame = &innermost; frame; frame = frame->outer) {
        if (may_be_own && is_own(place, frame)) {
            found.module = place->module;
            found.function = frame->function;
            found.file = frame->file;
            found.line = frame->line;
            found.stale_source = frame->stale_source;
            break;
        }
        found.is_folded = true;
        found.library = frame->function;
        found.library_module = place->module;
    }
    return found;
}
