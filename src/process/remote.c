#include "process/remote.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/pattern.h"
#include "fs/fs.h"
#include "probe/protocol.h"
#include "process/child.h"
#include "process/descendants.h"

extern const struct embedded_file probe_files[];

/* A long grace time: with a GPU in exclusive mode, the next probe can start only when this one is
 * gone. */
enum { GRACE_MS = 3000, ALIGNMENT = 64, MOST_EXTENSIONS = 10 };

static struct probe_exchange *exchange_of(const struct remote *remote)
{
    return (struct probe_exchange *)remote->memory;
}

static _Noreturn void become_probe(int socket, int memory, int output, str_list environment)
{
    enum { FIRST_FREE_DESCRIPTOR = 10 };
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    int program = fcntl(child_hold_in_memory(EMBEDDED_BYTES(probe_files)), F_DUPFD_CLOEXEC,
                        FIRST_FREE_DESCRIPTOR);
    int sources[] = {[STDIN_FILENO] = output,
                     [STDOUT_FILENO] = output,
                     [STDERR_FILENO] = output,
                     [PROBE_SOCKET] = socket,
                     [PROBE_MEMORY] = memory};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        sources[i] = fcntl(sources[i], F_DUPFD_CLOEXEC, FIRST_FREE_DESCRIPTOR);
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        dup2(sources[i], (int)i);
    VEC_PUSH(environment, NULL);
    fexecve(program, (char *const[]){"cuwhy-probe", "serve", NULL},
            (char *const *)environment.items);
    _exit(127);
}

static const char *last_output_line(const struct remote *remote)
{
    char tail[400];
    off_t size = lseek(remote->output, 0, SEEK_END);
    off_t start = 0;
    if (size > (off_t)sizeof tail)
        start = size - (off_t)sizeof tail;
    ssize_t got = pread(remote->output, tail, sizeof tail, start);
    if (got <= 0)
        return "";
    str_list lines = str_words(str_slice(tail, (size_t)got), "\n");
    if (!lines.count)
        return "";
    return str_format(", after printing \"%s\"", *VEC_LAST(lines));
}

/* A probe that still pages a library in from a slow file system has not hung. */
static bool wait_for_reply(const struct remote *remote)
{
    if (child_wait_readable(remote->socket, remote->limit_ms / 2))
        return true;
    for (int i = 0; i < MOST_EXTENSIONS; i++) {
        long before = descendants_pages_read(remote->pid);
        if (child_wait_readable(remote->socket, remote->limit_ms / 2))
            return true;
        if (before == descendants_pages_read(remote->pid))
            break;
    }
    return false;
}

static enum remote_result await_answer(struct remote *remote)
{
    char turn;
    bool is_late = !wait_for_reply(remote);
    if (!is_late && read(remote->socket, &turn, 1) == 1)
        return REMOTE_DONE;
    int fatal = child_end(remote->pid, GRACE_MS);
    remote->pid = 0;
    if (is_late) {
        remote->problem = str_format("did not return within %g s", (double)remote->limit_ms / 1000);
        return REMOTE_HUNG;
    }
    if (fatal)
        remote->problem = str_format("crashed (%s)%s", strsignal(fatal), last_output_line(remote));
    else
        remote->problem = str_format("ended the process%s", last_output_line(remote));
    return REMOTE_CRASHED;
}

bool remote_start(struct remote *remote, str_list environment, long limit_ms, struct error *error)
{
    int ends[2];
    int memory = memfd_create("cuwhy-shared", MFD_CLOEXEC);
    int output = memfd_create("cuwhy-output", MFD_CLOEXEC);
    char *mapped = MAP_FAILED;
    if (memory >= 0 && output >= 0 && ftruncate(memory, PROBE_MEMORY_SIZE) == 0)
        mapped = mmap(NULL, PROBE_MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    *remote = (struct remote){0};
    if (mapped == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, "the probe could not start (%m)");
    *remote = (struct remote){
        .socket = ends[0], .output = output, .limit_ms = limit_ms, .memory = mapped};
    remote_free_all(remote);
    pid_t pid = fork();
    if (pid == 0)
        become_probe(ends[1], memory, output, environment);
    if (pid < 0)
        remote->problem = strerror(errno);
    close(ends[1]);
    close(memory);
    if (pid > 0)
        remote->pid = pid;
    return (remote->pid && await_answer(remote) == REMOTE_DONE) ||
           error_set(error, "the probe, which needs glibc 2.17 or later, could not start: it %s",
                     remote->problem);
}

void remote_end(struct remote *remote)
{
    if (remote->pid)
        child_end(remote->pid, GRACE_MS);
    if (remote->memory) {
        munmap(remote->memory, PROBE_MEMORY_SIZE);
        close(remote->socket);
        close(remote->output);
    }
    *remote = (struct remote){0};
}

static enum remote_result ask(struct remote *remote, enum probe_request request, const char *text)
{
    struct probe_exchange *exchange = exchange_of(remote);
    if (!remote->pid)
        return REMOTE_CRASHED;
    exchange->request = request;
    snprintf(exchange->text, sizeof exchange->text, "%s", text);
    send(remote->socket, "", 1, MSG_NOSIGNAL);
    enum remote_result result = await_answer(remote);
    if (result != REMOTE_DONE || !exchange->is_absent)
        return result;
    remote->problem = str_slice(exchange->text, strnlen(exchange->text, sizeof exchange->text));
    return REMOTE_ABSENT;
}

enum remote_result remote_open(struct remote *remote, const char *path)
{
    return ask(remote, PROBE_OPEN, path);
}

enum remote_result remote_call(struct remote *remote, const char *name, const long *arguments,
                               size_t count, int *status)
{
    assert(count <= PROBE_MOST_ARGUMENTS);
    memcpy(exchange_of(remote)->arguments, arguments, count * sizeof *arguments);
    enum remote_result result = ask(remote, PROBE_CALL, name);
    *status = exchange_of(remote)->result;
    return result;
}

void *remote_alloc(struct remote *remote, size_t size)
{
    size_t start = (remote->used + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    assert(size <= PROBE_MEMORY_SIZE - start); /* the tests have fixed sizes */
    remote->used = start + size;
    return memset(remote->memory + start, 0, size);
}

long remote_address(const struct remote *remote, const void *shared)
{
    return exchange_of(remote)->base + ((const char *)shared - remote->memory);
}

void remote_free_all(struct remote *remote)
{
    remote->used = sizeof(struct probe_exchange);
}
