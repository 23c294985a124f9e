#include "base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : "/tmp";
}

enum status temporary_failure(const char *action, struct error *error)
{
    return failure(error, "cannot %s a temporary file in %s (TMPDIR chooses the folder): %s",
                   action, temporary_folder(), strerror(errno));
}

enum status temporary_create_folder(char *path, struct error *error)
{
    snprintf(path, PATH_MAX, "%s/pmusim-XXXXXX", temporary_folder());
    if (mkdtemp(path))
        return STATUS_OK;
    *path = '\0';
    return temporary_failure("create", error);
}

enum status temporary_create(int *fd, struct error *error)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/pmusim-XXXXXX", temporary_folder());
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0)
        return temporary_failure("create", error);
    unlink(path);
    return STATUS_OK;
}
