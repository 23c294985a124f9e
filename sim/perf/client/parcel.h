/* Messages that may bring a descriptor. This needs no C library, so the recording tool can use it.
 */
#ifndef PMUSIM_PERF_CLIENT_PARCEL_H
#define PMUSIM_PERF_CLIENT_PARCEL_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* An error comes back as minus its number. */
static inline long bare_call(long number, long a, long b, long c, long d)
{
#ifdef __x86_64__
    register long r10 __asm__("r10") = d;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
#else
    return (number = syscall(number, a, b, c, d)) < 0 ? -errno : number;
#endif
}

struct parcel_control {
    size_t length; /* these three are a struct cmsghdr */
    int level, type;
    int fd;
};

static inline long parcel_move(long call, int socket, struct iovec part,
                               struct parcel_control *control, int flags)
{
    struct msghdr message = { .msg_iov = &part,
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = control ? CMSG_LEN(sizeof(int)) : 0 };
    long moved;

    do
        moved = bare_call(call, socket, (long)&message, flags, 0);
    while (moved == -EINTR);
    return moved;
}

/* `fd` is -1 for none. Both give the size, or minus an error. */
static inline long parcel_send(int socket, const void *bytes, size_t size, int fd, int flags)
{
    struct parcel_control control = { CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS, fd };

    return parcel_move(SYS_sendmsg, socket, (struct iovec){ (void *)bytes, size },
                       fd < 0 ? NULL : &control, flags | MSG_NOSIGNAL);
}

/* `fd` may be NULL. */
static inline long parcel_receive(int socket, void *bytes, size_t room, int *fd, int flags)
{
    struct parcel_control control = { .fd = -1 };
    const long size = parcel_move(SYS_recvmsg, socket, (struct iovec){ bytes, room },
                                  fd ? &control : NULL, flags | MSG_CMSG_CLOEXEC);

    if (fd)
        *fd = control.fd;
    return size;
}

#endif
