#include "trace/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PIPE_BYTES = 1 << 20, SIGNAL_GRACE_MILLISECONDS = 100 };

enum status source_open(struct source *source, const char *path, const volatile sig_atomic_t *stop,
                        struct error *error)
{
    struct stat facts;

    source->stop = stop;
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer, deaf to `stop`. */
    source->fd = strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                                        : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (source->fd < 0 || fstat(source->fd, &facts) < 0)
        return bad_input(error, "cannot open it: %s", strerror(errno));
    source->is_folder = source->ended = S_ISDIR(facts.st_mode);
    source->is_file = S_ISREG(facts.st_mode);
    source->size = source->is_file ? (uint64_t)facts.st_size : 0;
    if (S_ISFIFO(facts.st_mode))
        fcntl(source->fd, F_SETPIPE_SZ, PIPE_BYTES); /* only for speed, so it may fail */
    return STATUS_OK;
}

void source_close(struct source *source)
{
    if (source->fd >= 0)
        close(source->fd);
}

enum status source_read(struct source *source, uint8_t *bytes, size_t least, size_t room,
                        size_t *count, struct error *error)
{
    struct pollfd readable = { .fd = source->fd, .events = POLLIN };

    for (*count = 0; *count < least && !source->ended;) {
        ssize_t got;

        if (source_stopped(source) || source->abandoned)
            return failure(error, "interrupted");
        if (!source->is_file && poll(&readable, 1, STOP_CHECK_MILLISECONDS) <= 0)
            continue;
        got = read(source->fd, bytes + *count, room - *count);
        if (got < 0 && errno != EINTR && errno != EAGAIN)
            return failure(error, "cannot read it: %s", strerror(errno));
        if (got > 0)
            *count += (size_t)got;
        source->ended = got == 0;
    }
    return STATUS_OK;
}

bool source_excuses_failure(const struct source *source)
{
    /* Ctrl-C can kill a pipe's writer a moment before it reaches this process. */
    if (source->stop && !source->is_file && !source->is_folder && source->ended &&
        !source_stopped(source))
        poll(NULL, 0, SIGNAL_GRACE_MILLISECONDS);
    return source_stopped(source);
}
