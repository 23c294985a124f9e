/*
 * The tool's end of the ring that record/wire.h describes.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later
 */
#include "record/tool/tool.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_vkiscnums.h>

/* Valgrind has these, but keeps them out of its headers for tools. */
extern Int VG_(safe_fd)(Int fd); /* moves it out of the program's reach, and closes it on exec */
extern Int VG_(fcntl)(Int fd, Int command, Addr argument);
extern SysRes VG_(am_shared_mmap_file_float_valgrind)(SizeT size, UInt protection, Int fd,
                                                      Off64T offset);

/* A message's one descriptor. */
struct parcel {
    struct vki_cmsghdr header;
    Int fd;
};

static struct wire_memory *shared;
static ULong discarded[WIRE_BUFFER_WORDS], *buffer;
static ULong buffers_sent, buffers_returned;
static Int hub = -1, line = -1;
static UInt link_number;
static ULong polled_at;

ULong *output_cursor, *output_limit;

/* Past the limit there is room for an event, and then for all that one superblock writes. */
static void use_buffer(ULong *words)
{
    output_cursor = buffer = words;
    output_limit = words + WIRE_BUFFER_WORDS - (SizeT)2 * WIRE_MAX_WORDS;
    polled_at = 0;
}

/* `call` is sendmsg or recvmsg. `parcel` may be NULL. */
static Bool transfer(UInt call, Int socket, void *bytes, SizeT size, struct parcel *parcel)
{
    struct vki_iovec part = { bytes, size };
    struct vki_msghdr message = { .msg_iov = &part,
                                  .msg_iovlen = 1,
                                  .msg_control = parcel,
                                  .msg_controllen = parcel ? sizeof *parcel : 0 };
    Word moved;

    do
        moved = ask_kernel(call, socket, (UWord)&message, VKI_MSG_NOSIGNAL, 0, 0);
    while (moved == -VKI_EINTR);
    return moved == (Word)size;
}

static void drop_line(void)
{
    if (line >= 0)
        VG_(close)(line);
    if (shared)
        VG_(am_munmap_valgrind)((Addr)shared, VG_PGROUNDUP(sizeof *shared));
    line = -1;
    shared = NULL;
    use_buffer(discarded);
}

/* From here on everything is thrown away. */
static void abandon(void)
{
    drop_line();
    if (hub >= 0)
        VG_(close)(hub);
    hub = -1;
}

static struct parcel parcel_of(Int fd)
{
    return (struct parcel){
        { sizeof(struct vki_cmsghdr) + sizeof fd, VKI_SOL_SOCKET, VKI_SCM_RIGHTS }, fd
    };
}

static Bool open_line(ULong ticket)
{
    struct wire_notice hello = { .ticket = ticket, .process = VG_(getpid)() };
    struct parcel parcel;
    Int ends[2] = { -1, -1 };
    Bool is_sent;

    if (ask_kernel(__NR_socketpair, VKI_AF_UNIX, VKI_SOCK_STREAM, 0, (UWord)ends, 0))
        return False;
    line = VG_(safe_fd)(ends[0]);
    parcel = parcel_of(ends[1]);
    is_sent = transfer(__NR_sendmsg, hub, &hello, sizeof hello, &parcel);
    VG_(close)(ends[1]);
    return is_sent;
}

static Bool take_ring(void)
{
    struct parcel parcel = { .fd = -1 };
    SysRes mapped;

    if (!transfer(__NR_recvmsg, line, &link_number, sizeof link_number, &parcel) || parcel.fd < 0)
        return False;
    mapped = VG_(am_shared_mmap_file_float_valgrind)(sizeof *shared, VKI_PROT_READ | VKI_PROT_WRITE,
                                                     parcel.fd, 0);
    VG_(close)(parcel.fd);
    if (sr_isError(mapped))
        return False;
    shared = (void *)guest_memory(sr_Res(mapped));
    buffers_sent = buffers_returned = 0;
    use_buffer((ULong *)shared->ring[0]);
    return True;
}

void output_open(Int hub_fd)
{
    hub = VG_(safe_fd)(hub_fd);
}

Bool output_join(ULong ticket)
{
    drop_line();
    if (hub < 0 || !open_line(ticket) || !take_ring())
        abandon();
    return line >= 0;
}

ULong output_ticket(UInt fork)
{
    return wire_ticket(link_number, fork);
}

Int output_bequeath(void)
{
    VG_(fcntl)(hub, VKI_F_SETFD, 0);
    return hub;
}

/* Until no more than so many are still away. False if nobody is listening. */
static Bool await_buffers(ULong most_away)
{
    while (buffers_sent - buffers_returned > most_away) {
        UChar freed[WIRE_BUFFERS];
        Int got = VG_(read)(line, freed, sizeof freed);

        if (got <= 0 && got != -VKI_EINTR)
            return False;
        buffers_returned += VG_MAX(got, 0);
    }
    return True;
}

static Bool announce(Bool is_last)
{
    struct wire_notice notice = { .polled_at = polled_at,
                                  .link = link_number,
                                  .count = output_cursor - buffer,
                                  .is_last = is_last };

    buffers_sent++;
    return transfer(__NR_sendmsg, hub, &notice, sizeof notice, NULL);
}

void output_leave(void)
{
    if (polled_at)
        output_flush();
    if (line >= 0)
        announce(True);
    drop_line();
}

Bool output_flush(void)
{
    if (line < 0)
        use_buffer(discarded);
    else if (announce(False) && await_buffers(polled_at ? 0 : WIRE_BUFFERS - 1))
        use_buffer((ULong *)shared->ring[buffers_sent % WIRE_BUFFERS]);
    else
        abandon();
    output_note_running(True);
    return line >= 0;
}

void output_note_running(Bool is_running)
{
    volatile uint64_t *opened_at = shared ? &shared->opened_at[buffers_sent % WIRE_BUFFERS] : NULL;

    if (opened_at && shares_memory && !(is_running && *opened_at))
        *opened_at = is_running ? __builtin_ia32_rdtsc() : 0;
}

void output_note_poll(void)
{
    if (shares_memory && has_relatives)
        polled_at = __builtin_ia32_rdtsc();
}

Bool output_drain(void)
{
    if (output_flush() && !await_buffers(0))
        abandon();
    return line >= 0;
}

Bool output_post(Int fd)
{
    struct parcel parcel = parcel_of(fd);

    return line >= 0 && transfer(__NR_sendmsg, line, &(UChar){ 0 }, 1, &parcel);
}

struct wire_mailbox *output_mailbox(ThreadId thread)
{
    static struct wire_mailbox unwatched;

    return shared ? &shared->mailboxes[thread] : &unwatched;
}

void output_event(enum wire_event event, const ULong *words, UInt count, const void *tail,
                  UInt tail_size)
{
    UInt total = count + (tail_size + 7) / 8;

    tl_assert(total < WIRE_MAX_WORDS);
    if (output_cursor > output_limit)
        output_flush();
    output_cursor[total] = 0;
    output_cursor[0] = WIRE_EVENT | (ULong)event << 32 | total;
    VG_(memcpy)(output_cursor + 1, words, count * sizeof *words);
    VG_(memcpy)(output_cursor + 1 + count, tail, tail_size);
    output_cursor += 1 + total;
}
