#include "process/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/clock.h"
#include "fs/fs.h"
#include "process/channel.h"

enum { KEPT = 4 << 20, PIECE = 64 << 10, POLL_MS = 50, SIGNAL_WAIT_MS = 30 };

/* Shared by the two processes. */
struct shared {
    volatile long last_output;
    volatile bool is_muted, skips_clean_up;
    volatile sig_atomic_t signals[NSIG];
    size_t size;
    unsigned long lines;
    unsigned char start[KEPT], end[KEPT]; /* the second is a ring */
};

struct relay {
    pid_t pid;
    int socket;
    struct channel channels[2];
    struct shared *shared;
    sig_atomic_t signals_seen[NSIG];
};

static unsigned long count_lines(const unsigned char *text, size_t size)
{
    unsigned long count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == '\n';
    return count;
}

static void keep(struct shared *shared, struct bytes piece)
{
    shared->last_output = clock_ms();
    shared->lines += count_lines(piece.data, piece.size);
    while (piece.size) {
        size_t at = shared->size % KEPT;
        size_t size = min_size(piece.size, KEPT - at);
        unsigned char *buffer = shared->size < KEPT ? shared->start : shared->end;
        memcpy(buffer + at, piece.data, size);
        shared->size += size;
        piece = bytes_from(piece, size);
    }
}

/* A daemon may write for ever, so there is a limit. */
static void forward(struct relay *relay, struct channel *channel, size_t most_pieces)
{
    static unsigned char buffer[PIECE];
    for (size_t size; most_pieces-- && (size = channel_forward(channel, buffer, sizeof buffer));)
        if (!relay->shared->is_muted || channel->kind != CHANNEL_FILE)
            keep(relay->shared, (struct bytes){buffer, size});
}

static struct shared *signal_counts;

static void note_signal(int signal)
{
    signal_counts->signals[signal]++;
}

static void close_others(const struct relay *relay)
{
    str_list names = fs_list(fs_host(), "/proc/self/fd");
    VEC_EACH_POINTER(name, names) {
        int descriptor = str_number(name);
        bool is_used = descriptor == relay->socket;
        for (size_t i = 0; i < COUNT_OF(relay->channels); i++)
            is_used |=
                relay->channels[i].source >= 0 && (descriptor == relay->channels[i].source ||
                                                   descriptor == relay->channels[i].listener ||
                                                   descriptor == relay->channels[i].sink);
        if (!is_used)
            close(descriptor);
    }
}

static void take_signals(struct shared *shared)
{
    sigset_t none;
    signal_counts = shared;
    for (int number = 1; number < NSIG; number++)
        if (number != SIGTTOU && number != SIGSEGV && number != SIGBUS && number != SIGABRT)
            sigaction(number,
                      &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void answer_for_terminal(struct relay *relay, struct channel *channel)
{
    enum { PIECES_IN_A_TERMINAL = 64 };
    int asker = accept4(channel->listener, NULL, NULL, SOCK_CLOEXEC);
    if (asker < 0)
        return;
    forward(relay, channel, PIECES_IN_A_TERMINAL);
    if (channel->source >= 0)
        channel_give_terminal(channel, asker);
    close(asker);
}

static void serve(struct relay *relay, void (*clean_up)(void *), void *context)
{
    enum { PIECES_TO_FLUSH = 4096 };
    for (;;) {
        struct pollfd waits[7] = {{relay->socket, POLLIN}};
        bool is_wanted = relay->socket >= 0;
        bool must_poll = false;
        for (size_t i = 0; i < COUNT_OF(relay->channels); i++) {
            const struct channel *channel = &relay->channels[i];
            bool is_stream = channel->source >= 0 && channel->kind != CHANNEL_FILE;
            waits[1 + i] = (struct pollfd){-1, POLLIN};
            waits[3 + i] = (struct pollfd){-1, 0};
            waits[5 + i] = (struct pollfd){channel->listener, POLLIN};
            if (is_stream) {
                waits[1 + i].fd = channel->source;
                waits[3 + i].fd = channel->sink;
            }
            is_wanted |= is_stream;
            must_poll |= channel->source >= 0 && channel->kind != CHANNEL_PIPE;
        }
        if (!is_wanted)
            return;
        poll(waits, COUNT_OF(waits), must_poll ? POLL_MS : -1);
        for (size_t i = 0; i < COUNT_OF(relay->channels); i++) {
            struct channel *channel = &relay->channels[i];
            if (waits[3 + i].revents) /* the reader has gone, and the command must learn of it */
                channel_close(channel);
            bool flushes = waits[0].revents || channel->kind == CHANNEL_FILE;
            forward(relay, channel, flushes ? PIECES_TO_FLUSH : 1);
            if (waits[5 + i].revents)
                answer_for_terminal(relay, channel);
            channel_pass_input_on(channel);
        }
        char request;
        if (waits[0].revents &&
            (read(relay->socket, &request, 1) != 1 || write(relay->socket, &request, 1) != 1)) {
            relay->socket = -1;
            if (!relay->shared->skips_clean_up)
                clean_up(context);
        }
    }
}

struct relay *relay_start(bool captures, const char *folder, void (*clean_up)(void *),
                          void *context, struct error *error)
{
    struct relay *relay = ARENA_NEW(struct relay);
    int ends[2];
    channel_open_both(relay->channels, captures);
    for (size_t i = 0; i < COUNT_OF(relay->channels); i++)
        channel_listen(&relay->channels[i], folder);
    relay->shared = mmap(NULL, sizeof *relay->shared, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (relay->shared == MAP_FAILED ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ||
        (relay->pid = fork()) < 0) {
        error_set_code(error, errno);
        return NULL;
    }
    relay->socket = ends[relay->pid == 0];
    close(ends[relay->pid != 0]);
    if (relay->pid == 0) {
        close_others(relay);
        take_signals(relay->shared);
        serve(relay, clean_up, context);
        _exit(0);
    }
    relay->shared->last_output = clock_ms();
    return relay;
}

pid_t relay_pid(const struct relay *relay)
{
    return relay->pid;
}

void relay_connect(const struct relay *relay)
{
    for (size_t i = 0; i < COUNT_OF(relay->channels); i++)
        if (relay->channels[i].entry >= 0)
            dup2(relay->channels[i].entry, relay->channels[i].sink);
}

void relay_close_command_ends(struct relay *relay)
{
    for (size_t i = 0; i < COUNT_OF(relay->channels); i++) {
        struct channel *channel = &relay->channels[i];
        if (channel->entry >= 0 && channel->source >= 0)
            close(channel->entry);
        if (channel->source >= 0 && channel->kind != CHANNEL_TERMINAL)
            close(channel->source);
        if (channel->listener >= 0)
            close(channel->listener);
    }
}

void relay_flush(struct relay *relay)
{
    char request = 0;
    if (send(relay->socket, &request, 1, MSG_NOSIGNAL) == 1)
        recv(relay->socket, &request, 1, 0);
}

void relay_mute(struct relay *relay, bool is_muted)
{
    if (relay->channels[0].kind == CHANNEL_FILE || relay->channels[1].kind == CHANNEL_FILE)
        relay_flush(relay);
    relay->shared->is_muted = is_muted;
}

void relay_cancel_clean_up(struct relay *relay)
{
    relay->shared->skips_clean_up = true;
}

long relay_last_output(const struct relay *relay)
{
    return relay->shared->last_output;
}

struct kept_output relay_kept(const struct relay *relay)
{
    const struct shared *shared = relay->shared;
    size_t size = shared->size;
    size_t first = min_size(size, KEPT);
    size_t last = min_size(size - first, KEPT);
    size_t oldest = 0;
    if (size > 2 * KEPT)
        oldest = size % KEPT;
    unsigned char *text = heap_alloc(first + last + 1);
    memcpy(text, shared->start, first);
    memcpy(text + first, shared->end + oldest, last - oldest);
    memcpy(text + first + last - oldest, shared->end, oldest);
    struct kept_output kept = {{text, first + last}, .has_gap = size > 2 * KEPT};
    if (kept.has_gap) {
        kept.lines_before_gap = count_lines(text, first);
        kept.lines_in_gap = shared->lines - count_lines(text, first + last);
    }
    return kept;
}

bool relay_also_got(struct relay *relay, int signal)
{
    for (long deadline = clock_ms() + SIGNAL_WAIT_MS;
         relay->shared->signals[signal] == relay->signals_seen[signal]; usleep(500))
        if (clock_ms() > deadline)
            return false;
    relay->signals_seen[signal] = relay->shared->signals[signal];
    return true;
}

bool relay_resize(const struct relay *relay)
{
    bool has_changed = channel_resize(&relay->channels[0]);
    return channel_resize(&relay->channels[1]) || has_changed;
}
