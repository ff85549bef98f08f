/* Copying all of a program's memory would need as much again. So what the arguments point to is
 * copied, and the rest is only hashed, which shows whether the kernel wrote there. */
#include "kernels.h"

enum { SMALLEST_CHUNK = 64 << 10, USUAL_CHUNKS = 1 << 16, ALIGNMENT = 256 };
/* Up to this much, everything is copied, so that pointers inside the GPU's memory are covered. */
enum { COPIED_WHOLE = 256 << 20 };

static struct saved *saved;

/* How much is copied. */
struct extent {
    const struct kernel *kernel;
    uint64_t chunk_size;
    uint64_t reach; /* after each pointer; UINT64_MAX for all that is the program's own */
};

static void read_arguments(const struct launch *launch)
{
    enum { END, BUFFER, SIZE };
    const struct kernel *kernel = launch->kernel;
    const word *values = system_pointer(launch->parameters);
    const word *extra = system_pointer(launch->extra);
    word buffer = 0;
    size_t buffer_size = 0;
    for (; !values && extra && *extra != END; extra += 2) {
        if (*extra == BUFFER)
            buffer = extra[1];
        else if (*extra == SIZE && extra[1])
            buffer_size = *(const size_t *)system_pointer(extra[1]);
    }
    saved->argument_size = 0;
    for (unsigned i = 0; i < kernel->parameter_count; i++) {
        struct parameter parameter = kernel->parameters[i];
        word from = 0;
        if (values)
            from = values[i];
        else if (buffer && parameter.offset + parameter.size <= buffer_size)
            from = buffer + parameter.offset;
        while (saved->argument_size < (size_t)parameter.offset + parameter.size)
            saved->arguments[saved->argument_size++] = 0;
        if (from)
            memory_copy(saved->arguments + parameter.offset, system_pointer(from), parameter.size);
    }
}

static void add_pointer(struct pointer pointer)
{
    size_t at = saved->pointer_count;
    for (size_t i = 0; i < saved->pointer_count; i++)
        if (saved->pointers[i].address == pointer.address)
            return;
    for (; at && saved->pointers[at - 1].address > pointer.address; at--)
        saved->pointers[at] = saved->pointers[at - 1];
    saved->pointers[at] = pointer;
    saved->pointer_count++;
}

/* Any aligned word may be a pointer. A tensor map starts with one too. */
static enum check_outcome find_pointers(const struct kernel *kernel)
{
    saved->pointer_count = 0;
    for (unsigned i = 0; i < kernel->parameter_count; i++) {
        struct parameter parameter = kernel->parameters[i];
        for (size_t at = (parameter.offset + 7U) & ~7U;
             at + 8 <= (size_t)parameter.offset + parameter.size; at += 8) {
            struct pointer pointer = {0, i, parameter.size == 8};
            struct region *region;
            memory_copy(&pointer.address, saved->arguments + at, 8);
            enum check_outcome refusal =
                regions_reach(pointer.address, !(kernel->flags & KERNEL_AVOIDS_HOST), &region);
            if (refusal)
                return refusal;
            if (region)
                add_pointer(pointer);
        }
    }
    return CHECK_DONE;
}

static bool is_near(word pointer, const struct region *region, const struct chunk *chunk,
                    uint64_t reach)
{
    return pointer >= region->start && pointer < chunk->address + chunk->size &&
           (pointer >= chunk->address || chunk->address - pointer < reach);
}

/* `below` counts the pointers that lie before the end of the chunk. */
static bool is_copied(const struct extent *extent, const struct region *region,
                      const struct chunk *chunk, size_t below)
{
    if (region->use != REGION_OWN)
        return false;
    if (extent->reach == UINT64_MAX || region->is_variable)
        return true;
    for (size_t i = 0; i < smaller(extent->kernel->learnt_count, MOST_LEARNT); i++)
        if (is_near(extent->kernel->learnt[i], region, chunk, extent->reach))
            return true;
    return below && is_near(saved->pointers[below - 1].address, region, chunk, extent->reach);
}

/* Appends the chunks that are copied, or those that are not. Gives the room that they need. */
static uint64_t add_chunks(const struct extent *extent, bool copied)
{
    uint64_t room = 0;
    const struct region *region;
    for (size_t i = 0; (region = regions_at(i)); i++) {
        size_t below = 0;
        for (word at = 0; region->use != REGION_FOREIGN && at < region->size;
             at += extent->chunk_size) {
            struct chunk chunk = {region->start + at,
                                  smaller(region->size - at, extent->chunk_size),
                                  .starts_region = !at};
            while (below < saved->pointer_count &&
                   saved->pointers[below].address < chunk.address + chunk.size)
                below++;
            if (is_copied(extent, region, &chunk, below) != copied)
                continue;
            /* The copy is aligned as the original is, so that both read as the same values. */
            chunk.copy = room + chunk.address % 16;
            room += (chunk.address % 16 + chunk.size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
            saved->chunks[saved->count++] = chunk;
        }
    }
    return room;
}

/* Shortens the reach until the copies fit. Gives the room that they need, or 0. */
static uint64_t choose_chunks(struct extent *extent, uint64_t room)
{
    uint64_t total = 0;
    uint64_t own = 0;
    const struct region *region;
    for (size_t i = 0; (region = regions_at(i)); i++) {
        total += region->size * (region->use != REGION_FOREIGN);
        own += region->size * (region->use == REGION_OWN);
    }
    for (extent->chunk_size = SMALLEST_CHUNK; total / extent->chunk_size > USUAL_CHUNKS;)
        extent->chunk_size *= 2;
    extent->reach = room;
    if (own <= COPIED_WHOLE)
        extent->reach = UINT64_MAX;
    for (;;) {
        saved->count = 0;
        uint64_t needed = add_chunks(extent, true) + ALIGNMENT;
        if (needed <= room)
            return needed;
        if (extent->reach <= extent->chunk_size)
            return 0;
        extent->reach = smaller(extent->reach, 2 * room) / 2;
    }
}

int saved_hash(const struct saved *own, size_t count)
{
    struct piece *pieces = own->workspace->pinned->pieces;
    for (size_t i = 0; i < count; i++)
        pieces[i] = (struct piece){own->chunks[i].address, own->chunks[i].size};
    return workspace_run(own->workspace, KERNEL_HASH, count, own->stream);
}

static int hash_and_copy(void)
{
    struct piece *pieces = saved->workspace->pinned->pieces;
    int status = saved_hash(saved, saved->count);
    for (size_t i = 0; i < saved->count; i++) {
        struct chunk *chunk = &saved->chunks[i];
        chunk->before = pieces[i].hash;
        chunk->copy = (chunk->copy + saved->workspace->pool) * (i < saved->copied_count);
        pieces[i].other = chunk->copy;
    }
    if (status)
        return status;
    return workspace_run(saved->workspace, KERNEL_COPY, saved->copied_count, saved->stream);
}

enum check_outcome saved_take(struct launch *launch, bool watches_all, struct saved **taken)
{
    if (!saved && (saved = memory_map(sizeof *saved)))
        saved->chunks = memory_map(MOST_PIECES * sizeof *saved->chunks);
    if (!saved || !saved->chunks || !(saved->workspace = workspace_of(launch->context)))
        return SKIP_NO_ROOM;
    *taken = saved;
    saved->stream = launch->stream;
    read_arguments(launch);
    enum check_outcome refusal = regions_survey(launch->kernel, launch->handle);
    if (!refusal)
        refusal = find_pointers(launch->kernel);
    if (refusal)
        return refusal;
    struct extent extent = {launch->kernel};
    uint64_t copies = 1 + watches_all;
    uint64_t needed = choose_chunks(&extent, workspace_room(saved->workspace) / copies);
    if (!needed || !workspace_reserve(saved->workspace, copies * needed))
        return SKIP_NO_ROOM;
    saved->spare = needed;
    saved->copied_count = saved->count;
    if (watches_all)
        add_chunks(&extent, false);
    return launch_outcome(launch, hash_and_copy());
}

int saved_compare(struct saved *own)
{
    int status = saved_hash(own, own->count);
    for (size_t i = 0; i < own->count && !status; i++) {
        struct chunk *chunk = &own->chunks[i];
        chunk->first = own->workspace->pinned->pieces[i].hash;
        chunk->is_changed = chunk->first != chunk->before;
    }
    return status;
}

void saved_ask_arguments(const struct saved *own, long socket)
{
    ask_part(socket, (struct part){PART_ARGUMENTS, .size = own->argument_size}, own->arguments);
    ask_part(socket,
             (struct part){PART_POINTERS, .size = own->pointer_count * sizeof *own->pointers},
             own->pointers);
}

void saved_ask_memory(const struct saved *own, long socket, struct part part, word from)
{
    /* The pieces are not in use, and are page-locked. */
    void *bytes = own->workspace->pinned->pieces;
    part.size = smaller(part.size, sizeof own->workspace->pinned->pieces);
    if (DRIVER(cuMemcpyDtoHAsync, W(bytes), from, part.size, own->stream) != 0 ||
        quiet_await_long(own->stream) != 0)
        part.size = 0;
    ask_part(socket, part, bytes);
}
