#include "trace/kernel_log.h"

enum { NUMBERS = 3 };

bool kernel_log_add(struct kernel_log *log, struct kernel_work work)
{
    const uint64_t numbers[NUMBERS] = { work.instruction - log->added.instruction,
                                        work.pc ^ log->added.pc,
                                        2 * (uint64_t)work.page_faults + work.is_syscall };

    log->added = work;
    return byte_queue_add_item(&log->queue, numbers, NUMBERS);
}

bool kernel_log_is_sound(const uint8_t *bytes, size_t size)
{
    return bytes_are_items(bytes, size, NUMBERS);
}

bool kernel_log_take(struct kernel_log *log, uint64_t instructions, struct kernel_work *work)
{
    size_t place = log->queue.first;
    uint64_t amounts;

    if (place == log->queue.end)
        return false;
    work->instruction = log->taken.instruction + byte_queue_number(&log->queue, &place);
    if (work->instruction > instructions)
        return false;
    work->pc = log->taken.pc ^ byte_queue_number(&log->queue, &place);
    amounts = byte_queue_number(&log->queue, &place);
    work->page_faults = (uint32_t)(amounts / 2);
    work->is_syscall = amounts % 2;
    log->queue.first = place;
    log->taken = *work;
    return true;
}
