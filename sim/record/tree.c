#include "record/tree.h"

#include "perf/client/calls.h"
#include "record/blocks.h"
#include "record/perf_map.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define NO_MEMBER UINT32_MAX

enum { FIRST_THREAD = 1 };

/* One that is being recorded. Its threads have Valgrind's numbers, and seats in the whole tree. */
struct process {
    uint32_t link;   /* 0 until its tool has joined, after a fork or an exec */
    uint64_t ticket; /* which that tool will show */
    uint32_t member; /* NO_MEMBER until its fork is known to have worked */
    uint32_t parent, first_thread, threads_made;
    pid_t own_id;
    bool paused;
    uint16_t running;
    uint16_t seats[WIRE_MAX_THREADS + 1]; /* 0 for no thread */
    struct space space;
    own_blocks blocks;
};

struct tree {
    LIST(struct process *) processes;
    lineage members;
    struct map member_by_id; /* plus one */
    struct timespec start;
    uint16_t running_seat; /* these two as the transcriber has them */
    bool paused;
    bool is_refused;
    bool follows_heap; /* the tool has told of it */
    bool seat_is_taken[TRACE_MAX_THREADS + 1];
    struct thread_address occupants[TRACE_MAX_THREADS + 1]; /* by seat, once they have run */
    struct atlas atlas;
    struct block_store store;
    struct feed feed;
};

static void check_memory(struct tree *tree, bool has_sufficed)
{
    if (!has_sufficed && !tree->feed.error.status)
        (void)out_of_memory(&tree->feed.error);
}

static struct process *add_process(struct tree *tree, uint64_t ticket, uint32_t parent)
{
    struct process *process = calloc(1, sizeof *process);

    if (!process || !LIST_ADD(tree->processes, process)) {
        free(process);
        check_memory(tree, false);
        return NULL;
    }
    process->ticket = ticket;
    process->member = NO_MEMBER;
    process->parent = parent;
    return process;
}

static void remove_process(struct tree *tree, struct process *process)
{
    size_t place = 0;

    while (tree->processes.items[place] != process)
        place++;
    tree->processes.items[place] = tree->processes.items[--tree->processes.count];
    space_free(&tree->atlas, &process->space);
    free(process->blocks.items);
    free(process);
}

static void enrol(struct tree *tree, struct process *process, const char *program)
{
    const struct member member = { .ticket = process->ticket,
                                   .parent = process->parent,
                                   .thread = process->first_thread,
                                   .wait_status = EXIT_UNKNOWN,
                                   .program = strdup(program) };

    if (member.program && LIST_ADD(tree->members, member)) {
        process->member = (uint32_t)tree->members.count - 1;
        return;
    }
    free(member.program);
    check_memory(tree, false);
}

struct tree *tree_new(struct transcriber *transcriber, struct native_writer *writer,
                      const char *program, bool paused)
{
    struct tree *tree = calloc(1, sizeof *tree);
    struct process *first = tree ? add_process(tree, 0, NO_PARENT) : NULL;

    if (first)
        enrol(tree, first, program);
    if (!first || tree->feed.error.status) {
        tree_free(tree);
        return NULL;
    }
    clock_gettime(CLOCK_REALTIME_COARSE, &tree->start); /* the clock that files go by */
    tree->feed.transcriber = transcriber;
    tree->store.feed = &tree->feed;
    tree->atlas.writer = writer;
    tree->paused = first->paused = paused;
    tree->running_seat = first->running = first->seats[FIRST_THREAD] = FIRST_THREAD;
    tree->seat_is_taken[FIRST_THREAD] = true;
    first->threads_made = 1;
    return tree;
}

void tree_free(struct tree *tree)
{
    if (!tree)
        return;
    while (tree->processes.count)
        remove_process(tree, tree->processes.items[0]);
    free(tree->processes.items);
    lineage_free(&tree->members);
    map_free(&tree->member_by_id);
    atlas_free(&tree->atlas);
    block_store_free(&tree->store);
    free(tree);
}

static void run_thread(struct tree *tree, struct process *process, uint16_t thread)
{
    process->running = thread;
    tree->occupants[process->seats[thread]] = (struct thread_address){ process->link, thread };
    if (process->seats[thread] && process->seats[thread] != tree->running_seat)
        FEED(&tree->feed, WIRE_SWITCH, tree->running_seat = process->seats[thread]);
    if (process->paused != tree->paused)
        FEED(&tree->feed, WIRE_RECORDING, !(tree->paused = process->paused));
}

/* Its rank is the number of threads that replay may have to hold beside it. */
static uint16_t create_thread(struct tree *tree, struct process *process)
{
    uint16_t seat = FIRST_THREAD;
    uint64_t rank = 0;

    for (size_t i = 0; i < tree->processes.count; i++)
        rank += tree->processes.items[i]->threads_made;
    while (seat <= TRACE_MAX_THREADS && tree->seat_is_taken[seat])
        seat++;
    if (seat > TRACE_MAX_THREADS) {
        (void)failure(&tree->feed.error,
                      "cannot record more than %d threads that are alive at once",
                      TRACE_MAX_THREADS);
        return 0;
    }
    tree->seat_is_taken[seat] = true;
    tree->occupants[seat] = (struct thread_address){ 0 };
    FEED(&tree->feed, WIRE_CREATE, seat, !process->threads_made, rank);
    process->threads_made++;
    return seat;
}

/* Stands for the end of a process, at an address that no memory or other message has. */
static uint64_t death_of(uint32_t member)
{
    return bit(63) | bit(62) | member * sizeof(uint32_t);
}

static void end_thread(struct tree *tree, struct process *process, uint16_t thread,
                       uint64_t exit_word)
{
    if (!process->seats[thread])
        return;
    run_thread(tree, process, thread);
    if (process->parent != NO_PARENT)
        FEED(&tree->feed, WIRE_FUTEX_WAKE, death_of(process->member));
    FEED(&tree->feed, WIRE_EXIT, exit_word ? ranges_move(&process->space.data, exit_word) : 0);
    tree->seat_is_taken[process->seats[thread]] = false;
    process->seats[thread] = tree->running_seat = 0;
}

/* Its private memory is all that the first program has below the zones, or another's own zone. */
static void feed_whole_heap(struct tree *tree, const struct space *space, enum heap_change change,
                            uint64_t shift)
{
    const uint64_t start = space->data.usual_shift;

    FEED(&tree->feed, WIRE_HEAP, change, start, (uint64_t)(start ? 1 : FIRST_ZONE) << ZONE_BITS,
         shift);
}

/* `survivor` may be 0. A program's blocks are kept if other threads may still be using them. */
static void end_program(struct tree *tree, struct process *process, uint16_t survivor)
{
    if (tree->follows_heap && process->space.data.usual_shift && process->threads_made == 1 &&
        process->seats[process->running]) {
        run_thread(tree, process, process->running);
        feed_whole_heap(tree, &process->space, HEAP_DROP, 0);
    }
    for (unsigned thread = FIRST_THREAD; thread <= WIRE_MAX_THREADS; thread++)
        if (thread != survivor)
            end_thread(tree, process, thread, 0);
    if (process->link)
        perf_map_copy(process->own_id, tree->start, &process->space.code, tree->atlas.writer);
}

static void end_process(struct tree *tree, struct process *process, enum fate fate)
{
    end_program(tree, process, 0);
    if (process->member != NO_MEMBER)
        tree->members.items[process->member].fate = fate;
    remove_process(tree, process);
}

static void take_fork(struct tree *tree, struct process *parent, uint64_t ticket)
{
    struct process *child = add_process(tree, ticket, parent->member);

    if (!child)
        return;
    child->paused = parent->paused;
    child->running = parent->running;
    child->seats[child->running] = create_thread(tree, child);
    feed_through(&tree->feed, NULL, 0);
    child->first_thread = transcriber_transcript(tree->feed.transcriber)->newest_thread;
    space_fork(&tree->atlas, &child->space, &parent->space);
    if (tree->follows_heap)
        feed_whole_heap(tree, &parent->space, HEAP_COPY,
                        child->space.data.usual_shift - parent->space.data.usual_shift);
    blocks_inherit(&tree->store, &child->blocks, &parent->blocks);
}

static struct process *holder_of(const struct tree *tree, uint64_t ticket)
{
    for (size_t i = 0; i < tree->processes.count; i++)
        if (!tree->processes.items[i]->link && tree->processes.items[i]->ticket == ticket)
            return tree->processes.items[i];
    return NULL;
}

static void enrol_child(struct tree *tree, struct process *process)
{
    if (process->member == NO_MEMBER)
        enrol(tree, process, tree->members.items[process->parent].program);
}

/* The child may have come and gone by now. `id` is 0 if the fork failed. */
static void take_forked(struct tree *tree, uint64_t ticket, uint64_t id)
{
    struct process *child = holder_of(tree, ticket);
    size_t member;
    uint64_t *known;

    if (child && !id)
        end_process(tree, child, FATE_FINISHED);
    else if (child)
        enrol_child(tree, child);
    for (member = tree->members.count; id && member--;) {
        if (tree->members.items[member].ticket != ticket)
            continue;
        check_memory(tree, (known = map_at(&tree->member_by_id, id)));
        if (known)
            *known = member + 1;
        return;
    }
}

static void take_reaped(struct tree *tree, struct process *reaper, uint64_t id, uint64_t status)
{
    uint64_t *known = map_at(&tree->member_by_id, id);
    uint32_t member;

    check_memory(tree, known);
    if (known && !*known) /* a child of some program that was not recorded */
        *known = UINT64_MAX;
    if (!known || *known == UINT64_MAX)
        return;
    member = (uint32_t)*known - 1;
    if (status != WIRE_NO_STATUS)
        tree->members.items[member].wait_status = (uint16_t)status;
    for (size_t i = 0; i < tree->processes.count; i++)
        if (tree->processes.items[i]->member == member && tree->processes.items[i] != reaper)
            end_process(tree, tree->processes.items[i], FATE_VANISHED);
    run_thread(tree, reaper, reaper->running);
    FEED(&tree->feed, WIRE_RECEIVE, death_of(member));
}

/* The thread that called exec carries on, as the new program's first. */
static void take_exec(struct tree *tree, struct process *process, enum wire_exec outcome,
                      const char *path)
{
    struct member *member = &tree->members.items[process->member];
    const uint16_t thread = process->running, seat = process->seats[thread];
    char *program = strdup(path);

    check_memory(tree, program);
    if (program) {
        free(member->program);
        member->program = program;
    }
    if ((member->exec = outcome) != EXEC_FOLLOWED) {
        end_process(tree, process, FATE_NATIVE);
        return;
    }
    end_program(tree, process, thread);
    process->seats[thread] = 0;
    process->seats[process->running = FIRST_THREAD] = seat;
    process->ticket = wire_ticket(process->link, 0);
    process->link = 0;
    process->blocks.count = 0;
    space_free(&tree->atlas, &process->space);
    space_start(&tree->atlas, &process->space);
}

static void take_finish(struct tree *tree, struct process *process, uint64_t status)
{
    if (status != WIRE_NO_STATUS)
        tree->members.items[process->member].wait_status = (uint16_t)status;
    end_process(tree, process, FATE_FINISHED);
}

static bool is_alone(const struct tree *tree, const struct process *process)
{
    return !tree->atlas.has_forked && !process->space.data.usual_shift;
}

static void move_heap_event(const struct space *space, uint64_t *words, size_t count)
{
    words[1] = ranges_move(&space->data, words[1]);
    for (size_t i = SENT_HEAP_WORDS; i < count; i++)
        words[i] = ranges_move(&space->code, words[i]);
}

/* False if it is none of these. */
static bool take_memory_event(struct tree *tree, struct process *process, enum wire_event kind,
                              const uint64_t *words, size_t size)
{
    struct atlas *atlas = &tree->atlas;
    struct space *space = &process->space;

    if (kind == WIRE_BLOCK) {
        blocks_define(&tree->store, &process->blocks, space, (const void *)words,
                      is_alone(tree, process));
    } else if (kind == WIRE_MODULE) {
        if (space_load(atlas, space, (struct range){ .start = words[0], .end = words[1] }, words[2],
                       (const char *)(words + 3))) {
            uint64_t *moved = feed_event(&tree->feed, kind, words, size);

            moved[0] = ranges_move(&space->code, words[0]);
            moved[1] = moved[0] + (words[1] - words[0]);
        }
    } else if (kind == WIRE_SHARE) {
        space_share(
            atlas, space, (struct range){ .start = words[0], .end = words[1] },
            (struct shared_file){ .offset = words[2], .device = words[3], .inode = words[4] });
    } else if (kind == WIRE_UNSHARE) {
        space_unshare(atlas, space, (struct range){ .start = words[0], .end = words[1] });
    } else if (kind == WIRE_UNMAP) {
        space_unmap(atlas, space, (struct range){ .start = words[0], .end = words[1] });
    } else if (kind == WIRE_REMAP) {
        space_remap(atlas, space, words[0], (struct range){ .start = words[1], .end = words[2] });
    } else if (kind == WIRE_RELEASE || kind == WIRE_FILE) {
        FEED(&tree->feed, kind, ranges_move(&space->data, words[0]), words[1]);
        FEED(&tree->feed, kind, ranges_move(&space->code, words[0]), words[1]);
    } else if (kind == WIRE_MOVE) {
        FEED(&tree->feed, kind, ranges_move(&space->data, words[0]), words[1],
             ranges_move(&space->data, words[2]));
    } else if (kind == WIRE_HEAP) {
        tree->follows_heap = true;
        move_heap_event(space, feed_event(&tree->feed, kind, words, size), size / sizeof *words);
    } else if (kind == WIRE_PERF && words[0] == NOTE_MAPPING) {
        feed_event(&tree->feed, kind, words, size)[MAPPING_START_IN_TRACE] =
            ranges_move(words[MAPPING_PROTECTION] & PROT_EXEC ? &space->code : &space->data,
                        words[MAPPING_START]);
    } else if (kind == WIRE_STACK) {
        FEED(&tree->feed, kind, ranges_move(&space->code, words[0]), words[1]);
    } else {
        return false;
    }
    return true;
}

/* False if that was the last of this program. */
static bool take_event(struct tree *tree, struct process *process, enum wire_event kind,
                       const uint64_t *words, size_t size)
{
    switch (kind) {
    case WIRE_SWITCH:
        run_thread(tree, process, (uint16_t)min_u64(words[0], WIRE_MAX_THREADS));
        break;
    case WIRE_CREATE:
        process->seats[min_u64(words[0], WIRE_MAX_THREADS)] = create_thread(tree, process);
        break;
    case WIRE_EXIT:
        end_thread(tree, process, process->running, words[0]);
        break;
    case WIRE_ASLEEP:
        if (words[0] <= WIRE_MAX_THREADS && process->seats[words[0]])
            FEED(&tree->feed, kind, process->seats[words[0]], words[1]);
        break;
    case WIRE_RECORDING:
        process->paused = !words[0];
        run_thread(tree, process, process->running);
        break;
    case WIRE_FORK:
        take_fork(tree, process, words[0]);
        break;
    case WIRE_FORKED:
        take_forked(tree, words[0], words[1]);
        run_thread(tree, process, process->running);
        break;
    case WIRE_REAPED:
        take_reaped(tree, process, words[0], words[1]);
        break;
    case WIRE_EXEC:
        take_exec(tree, process, (enum wire_exec)words[0], (const char *)(words + 1));
        return false;
    case WIRE_REFUSAL:
        tree->is_refused = true;
        (void)failure(&tree->feed.error, "cannot record %s: %s",
                      tree->members.items[process->member].program, (const char *)words);
        return false;
    case WIRE_FINISH:
        take_finish(tree, process, words[0]);
        return false;
    case WIRE_TOUCH:
    case WIRE_ATOMIC:
    case WIRE_FUTEX_WAIT:
    case WIRE_FUTEX_WAKE:
        *feed_event(&tree->feed, kind, words, size) = ranges_move(&process->space.data, words[0]);
        break;
    default:
        if (!take_memory_event(tree, process, kind, words, size))
            feed_event(&tree->feed, kind, words, size);
    }
    return true;
}

/* A lone program's runs are right as they are. */
static const uint64_t *take_runs(struct tree *tree, struct process *process, const uint64_t *words,
                                 const uint64_t *end)
{
    if (!is_alone(tree, process) || process->space.is_moved)
        return blocks_feed_runs(&tree->store, &process->blocks, &process->space, words, end);
    feed_through(&tree->feed, NULL, 0);
    if (!tree->feed.error.status)
        transcribe_runs(tree->feed.transcriber, &words, end, &tree->feed.error);
    return tree->feed.error.status ? end : words;
}

/* False if it makes no sense. */
static bool take_buffer(struct tree *tree, struct process *process, const struct hub_news *news)
{
    const uint64_t *words = news->words, *const end = words + news->notice.count;

    run_thread(tree, process, process->running);
    while (words && words < end && !tree->feed.error.status) {
        const uint32_t count = (uint32_t)*words;

        if (!(*words & WIRE_EVENT)) {
            words = take_runs(tree, process, words, end);
            continue;
        }
        if (count >= WIRE_MAX_WORDS || count >= (size_t)(end - words))
            return false;
        if (!take_event(tree, process, (uint8_t)(*words >> 32), words + 1, count * sizeof *words))
            break;
        words += 1 + count;
    }
    return words != NULL;
}

static void take_hello(struct tree *tree, const struct wire_notice *hello)
{
    struct process *process = holder_of(tree, hello->ticket);

    if (!process)
        return;
    process->link = hello->link;
    process->own_id = hello->process;
    enrol_child(tree, process);
}

enum status tree_take(struct tree *tree, const struct hub_news *news, struct error *error)
{
    struct process *process = NULL;

    for (size_t i = 0; i < tree->processes.count && !process; i++)
        if (tree->processes.items[i]->link == news->notice.link)
            process = tree->processes.items[i];
    if (news->kind == HUB_JOINED)
        take_hello(tree, &news->notice);
    else if (process && news->kind == HUB_LEFT)
        end_process(tree, process, FATE_VANISHED);
    else if (process && !take_buffer(tree, process, news))
        return failure(error, "the program has overwritten the recorder's memory");
    feed_through(&tree->feed, NULL, 0);
    check_memory(tree, !tree->atlas.exhausted);
    if (tree->feed.error.status)
        *error = tree->feed.error;
    return tree->feed.error.status;
}

bool tree_is_refused(const struct tree *tree)
{
    return tree->is_refused;
}

struct thread_address tree_find_thread(const struct tree *tree, uint16_t seat)
{
    return tree->occupants[seat];
}

const lineage *tree_finish(struct tree *tree, int wait_status, bool others_live)
{
    tree->members.items[0].wait_status = wait_status;
    while (tree->processes.count)
        end_process(tree, tree->processes.items[0], others_live ? FATE_RUNNING : FATE_VANISHED);
    feed_through(&tree->feed, NULL, 0);
    return &tree->members;
}
