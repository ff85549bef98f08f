/* Memory, time and locks, without a libc. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "kernels.h"

static long first_pid;

void *memory_map(size_t size)
{
    long address = SYSTEM(SYS_mmap, 0, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (address < 0)
        return NULL;
    return system_pointer((uintptr_t)address);
}

void memory_unmap(void *memory, size_t size)
{
    SYSTEM(SYS_munmap, memory, size);
}

void *memory_take(size_t size)
{
    enum { BLOCK = 1 << 20 };
    static int lock;
    static char *next;
    static size_t left;
    size = (size + 15) & ~(size_t)15;
    if (size > BLOCK / 4)
        return memory_map(size);
    lock_take(&lock);
    if (size > left || !next) {
        next = memory_map(BLOCK);
        left = BLOCK;
    }
    char *taken = next;
    if (taken)
        next += size;
    left -= size;
    lock_release(&lock);
    return taken;
}

void memory_copy(void *to, const void *from, size_t size)
{
    size_t at = 0;
    for (; at + 8 <= size; at += 8)
        __builtin_memcpy((char *)to + at, (const char *)from + at, 8);
    for (; at < size; at++)
        ((char *)to)[at] = ((const char *)from)[at];
}

long time_us(void)
{
    struct timespec time = {0, 0};
    SYSTEM(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

void time_pause(long start)
{
    enum { SPIN_US = 200, YIELD_US = 20000 };
    long waited = time_us() - start;
    if (waited > YIELD_US)
        SYSTEM(SYS_nanosleep, &((struct timespec){0, 100000}));
    else if (waited > SPIN_US)
        SYSTEM(SYS_sched_yield);
}

void basics_start(void)
{
    first_pid = SYSTEM(SYS_getpid);
}

bool is_forked(void)
{
    return SYSTEM(SYS_getpid) != first_pid;
}

// NOLINTBEGIN(readability-non-const-parameter): the builtins write
void lock_take(int *lock)
{
    for (long start = 0; __atomic_exchange_n(lock, 1, __ATOMIC_ACQUIRE) && !is_forked();) {
        if (!start)
            start = time_us();
        time_pause(start);
    }
}

void lock_release(int *lock)
{
    __atomic_store_n(lock, 0, __ATOMIC_RELEASE);
}
// NOLINTEND(readability-non-const-parameter)
