#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <time.h>

#include "audit.h"

enum {
    MOST_KEYS = 16384,
    MOST_PROBES = 64,
    MOST_FIELDS = 14,
    LONGEST_FOLDER = 512,
    ROOM = 16 << 20
};

static char records[LONGEST_FOLDER], prefix[LONGEST_FOLDER];
static long owner;
static long own_start =
    -1; /* in the file, which an earlier program of this process may have begun */
static struct {
    uint64_t key;
    unsigned count;
} counters[MOST_KEYS];

long write_now(void)
{
    struct timespec time = {0, 0};
    SYSTEM(SYS_clock_gettime, CLOCK_REALTIME, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

static long call_in_folder(long call, const char *name, int flags)
{
    char path[LONGEST_FOLDER + 64];
    path[0] = '\0';
    text_append(path, sizeof path, records);
    text_append(path, sizeof path, "/");
    text_append(path, sizeof path, name);
    if (!records[0])
        return -1;
    return SYSTEM(call, AT_FDCWD, path, flags);
}

void write_remove_mark(const char *mark)
{
    call_in_folder(SYS_unlinkat, mark, 0);
}

bool write_has_mark(const char *mark)
{
    return call_in_folder(SYS_faccessat, mark, 0) == 0;
}

long write_connect(const char *name, long patience_seconds)
{
    long file = call_in_folder(SYS_openat, name, O_PATH | O_CLOEXEC);
    if (file < 0)
        return -1;
    /* The folder's own path may be too long for a socket's address. */
    struct sockaddr_un address = {AF_UNIX, "/proc/self/fd/"};
    text_append(address.sun_path, sizeof address.sun_path, NUMBER(file));
    long socket = SYSTEM(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC);
    const struct timeval patience = {patience_seconds, 0};
    SYSTEM(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    SYSTEM(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    long status;
    do
        status = SYSTEM(SYS_connect, socket, &address, sizeof address);
    while (status == -EINTR);
    SYSTEM(SYS_close, file);
    if (status == 0)
        return socket;
    SYSTEM(SYS_close, socket);
    return -1;
}

/* A write past the limit on file sizes would kill the program, which may lower it at any time. */
static bool may_write(void)
{
    struct rlimit limit = {0, 0};
    SYSTEM(SYS_prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
    return limit.rlim_cur >= ROOM;
}

bool write_start(const char *folder)
{
    text_append(records, sizeof records, folder);
    if (!may_write() || SYSTEM(SYS_faccessat, AT_FDCWD, folder, 2) != 0) {
        write_remove_mark(RECORD_ALL_WRITTEN);
        return false;
    }
    static char boot[RECORD_BOOT_LENGTH + 1];
    static char pid_namespace[64];
    long descriptor = SYSTEM(SYS_openat, AT_FDCWD, RECORD_BOOT_FILE, O_RDONLY | O_CLOEXEC);
    SYSTEM(SYS_read, descriptor, boot, RECORD_BOOT_LENGTH);
    SYSTEM(SYS_close, descriptor);
    SYSTEM(SYS_readlinkat, AT_FDCWD, RECORD_NAMESPACE_LINK, pid_namespace,
           sizeof pid_namespace - 1);
    text_append(prefix, sizeof prefix, folder);
    text_append(prefix, sizeof prefix, "/");
    text_append(prefix, sizeof prefix, NUMBER(record_place(boot, pid_namespace)));
    text_append(prefix, sizeof prefix, "-");
    owner = write_now() ^ SYSTEM(SYS_getpid) << 40;
    return true;
}

/* The name is built again each time, since the pid changes without notice in a fork. */
static long open_own(const char *suffix, int flags)
{
    if (!may_write())
        return -1;
    char path[LONGEST_FOLDER + 32];
    path[0] = '\0';
    text_append(path, sizeof path, prefix);
    text_append(path, sizeof path, NUMBER(SYSTEM(SYS_getpid)));
    text_append(path, sizeof path, suffix);
    return SYSTEM(SYS_openat, AT_FDCWD, path, flags | O_CREAT | O_CLOEXEC, 0600);
}

static unsigned *counter_of(uint64_t key)
{
    key = (key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15) | 1;
    for (size_t i = 0; i < MOST_PROBES; i++) {
        size_t at = ((key >> 40) + i) % MOST_KEYS;
        uint64_t found = __atomic_load_n(&counters[at].key, __ATOMIC_RELAXED);
        if (!found)
            found = __sync_val_compare_and_swap(&counters[at].key, 0, key);
        if (!found || found == key)
            return &counters[at].count;
    }
    return NULL;
}

unsigned write_count(uint64_t key)
{
    enum { HIGHEST = 1 << 20 };
    unsigned *counter = counter_of(key);
    if (!counter) {
        write_remove_mark(RECORD_WITHIN_LIMITS);
        return 0;
    }
    if (__atomic_load_n(counter, __ATOMIC_RELAXED) >= HIGHEST)
        return HIGHEST;
    return __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED);
}

static void write_to(const char *suffix, int flags, const char *const *fields)
{
    if (!prefix[0])
        return;
    struct digits head[] = {text_digits(owner), text_digits(write_now()),
                            text_digits(SYSTEM(SYS_gettid))};
    struct iovec pieces[2 * MOST_FIELDS];
    size_t count = 0;
    for (size_t i = 0; i < MOST_FIELDS; i++) {
        const char *field;
        if (i == 0)
            field = fields[0];
        else if (i <= COUNT_OF(head))
            field = head[i - 1].text;
        else
            field = fields[i - COUNT_OF(head)];
        if (!field)
            break;
        pieces[count++] = (struct iovec){(char *)field, text_length(field)};
        pieces[count++] = (struct iovec){RECORD_FIELD_END, 1};
    }
    pieces[count - 1].iov_base = RECORD_LINE_END;
    long descriptor = open_own(suffix, O_WRONLY | flags);
    if (own_start < 0 && !*suffix)
        own_start = SYSTEM(SYS_lseek, descriptor, 0, SEEK_END);
    long size = 0;
    for (size_t i = 0; i < count; i++)
        size += (long)pieces[i].iov_len;
    long written = SYSTEM(SYS_writev, descriptor, pieces, count);
    if (written != size)
        write_remove_mark(RECORD_ALL_WRITTEN);
    if (written > 0 && written < size) /* half a line would spoil the next */
        SYSTEM(SYS_ftruncate, descriptor, SYSTEM(SYS_lseek, descriptor, -written, SEEK_CUR));
    SYSTEM(SYS_close, descriptor);
}

void write_take_back(void)
{
    if (own_start < 0)
        return;
    long descriptor = open_own("", O_WRONLY);
    SYSTEM(SYS_ftruncate, descriptor, own_start);
    SYSTEM(SYS_close, descriptor);
}

void write_line(const char *const *fields)
{
    write_to("", O_APPEND, fields);
}

/* What is left of a longer line before it is never read. */
void write_replace(const char *suffix, const char *const *fields)
{
    write_to(suffix, 0, fields);
}

static uint64_t key_of(const char *const *fields)
{
    uint64_t key = 1;
    while (*fields)
        key = record_hash(key, *fields++);
    return key;
}

bool write_line_once(const char *const *fields)
{
    bool is_new = write_count(key_of(fields)) == 1;
    if (is_new)
        write_line(fields);
    return is_new;
}

void write_forget(uint64_t key)
{
    unsigned *counter = counter_of(key);
    if (counter)
        __atomic_store_n(counter, 0, __ATOMIC_RELAXED);
}

const char *write_folder(void)
{
    return records;
}

/* Closes the descriptor. */
static void *map_shared(long descriptor, size_t size, bool has_room)
{
    long address = -1;
    if (has_room)
        address = SYSTEM(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor);
    SYSTEM(SYS_close, descriptor);
    if (address < 0) {
        write_remove_mark(RECORD_ALL_WRITTEN);
        return NULL;
    }
    return system_pointer((uintptr_t)address);
}

void *write_map_file(const char *path, size_t size)
{
    return map_shared(SYSTEM(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC), size, true);
}

struct progress *write_map_progress(void)
{
    static const struct progress blank;
    long descriptor = open_own(RECORD_PROGRESS_SUFFIX, O_RDWR);
    /* A mapped page that the disk has no room for would be a bus error. */
    return map_shared(descriptor, sizeof blank,
                      SYSTEM(SYS_write, descriptor, &blank, sizeof blank) == sizeof blank);
}
