#include "process/peek.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

/* For sandboxes that allow ptrace and lack process_vm_readv. */
static ssize_t read_through_proc(pid_t pid, uint64_t address, void *buffer, size_t size)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    ssize_t got = pread(descriptor, buffer, size, (off_t)address);
    close(descriptor);
    return got;
}

struct bytes peek_bytes(pid_t pid, uint64_t address, void *buffer, size_t size)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address of the other process
    struct iovec theirs = {(void *)address, size};
    ssize_t got = process_vm_readv(pid, &(struct iovec){buffer, size}, 1, &theirs, 1, 0);
    if (got < 0 && (errno == ENOSYS || errno == EPERM))
        got = read_through_proc(pid, address, buffer, size);
    return got == (ssize_t)size ? (struct bytes){buffer, size} : (struct bytes){0};
}

uint64_t peek_number(pid_t pid, uint64_t address, size_t width)
{
    uint64_t buffer;
    return bytes_number(peek_bytes(pid, address, &buffer, width), 0, width);
}
