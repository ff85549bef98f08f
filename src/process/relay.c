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

enum { KEPT = 4 << 20, PIECE = 64 << 10, LOOK_MS = 50, WITNESS_MS = 30 };

/* Shared by the two processes. */
struct notes {
    volatile long last_output;
    volatile bool is_muted, is_spared;
    volatile sig_atomic_t signals[NSIG];
    size_t size;
    unsigned long lines;
    unsigned char start[KEPT], end[KEPT]; /* the second is a ring */
};

struct relay {
    pid_t pid;
    int socket;
    struct channel channels[2];
    struct notes *notes;
    sig_atomic_t signals_seen[NSIG];
};

static unsigned long count_lines(const unsigned char *text, size_t size)
{
    unsigned long count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == '\n';
    return count;
}

static void keep(struct notes *notes, struct bytes piece)
{
    notes->last_output = clock_ms();
    notes->lines += count_lines(piece.data, piece.size);
    while (piece.size) {
        size_t at = notes->size % KEPT;
        size_t size = piece.size < KEPT - at ? piece.size : KEPT - at;
        memcpy((notes->size < KEPT ? notes->start : notes->end) + at, piece.data, size);
        notes->size += size;
        piece = bytes_from(piece, size);
    }
}

/* A daemon may write for ever, so there is a limit. */
static void carry(struct relay *relay, struct channel *channel, size_t most_pieces)
{
    static unsigned char buffer[PIECE];
    for (size_t size; most_pieces-- && (size = channel_carry(channel, buffer, sizeof buffer));)
        if (!relay->notes->is_muted || channel->kind != CHANNEL_FILE)
            keep(relay->notes, (struct bytes){buffer, size});
}

static struct notes *witness;

static void note_signal(int signal)
{
    witness->signals[signal]++;
}

static void close_others(const struct relay *relay)
{
    str_list names = fs_list(fs_host(), "/proc/self/fd");
    VEC_EACH_POINTER(name, names) {
        int descriptor = str_number(name);
        bool is_used = descriptor == relay->socket;
        for (size_t i = 0; i < COUNT_OF(relay->channels); i++)
            is_used |= relay->channels[i].source >= 0 && (descriptor == relay->channels[i].source ||
                                                          descriptor == relay->channels[i].sink);
        if (!is_used)
            close(descriptor);
    }
}

static void take_signals(struct notes *notes)
{
    sigset_t none;
    witness = notes;
    for (int number = 1; number < NSIG; number++)
        if (number != SIGTTOU && number != SIGSEGV && number != SIGBUS && number != SIGABRT)
            sigaction(number,
                      &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void serve(struct relay *relay, void (*clean_up)(void *), void *context)
{
    enum { PIECES_TO_FLUSH = 4096 };
    for (;;) {
        struct pollfd waits[5] = {{relay->socket, POLLIN}};
        bool is_wanted = relay->socket >= 0;
        bool looks = false;
        for (size_t i = 0; i < COUNT_OF(relay->channels); i++) {
            const struct channel *channel = &relay->channels[i];
            bool flows = channel->source >= 0 && channel->kind != CHANNEL_FILE;
            waits[1 + i] = (struct pollfd){flows ? channel->source : -1, POLLIN};
            waits[3 + i] = (struct pollfd){flows ? channel->sink : -1, 0};
            is_wanted |= flows;
            looks |= channel->source >= 0 && channel->kind != CHANNEL_PIPE;
        }
        if (!is_wanted)
            return;
        poll(waits, COUNT_OF(waits), looks ? LOOK_MS : -1);
        for (size_t i = 0; i < COUNT_OF(relay->channels); i++) {
            struct channel *channel = &relay->channels[i];
            if (waits[3 + i].revents) /* the reader has gone, and the command must learn of it */
                channel_close(channel);
            carry(relay, channel,
                  waits[0].revents || channel->kind == CHANNEL_FILE ? PIECES_TO_FLUSH : 1);
        }
        char request;
        if (waits[0].revents &&
            (read(relay->socket, &request, 1) != 1 || write(relay->socket, &request, 1) != 1)) {
            relay->socket = -1;
            if (!relay->notes->is_spared)
                clean_up(context);
        }
    }
}

struct relay *relay_start(bool captures, void (*clean_up)(void *), void *context,
                          struct error *error)
{
    struct relay *relay = ARENA_NEW(struct relay);
    int ends[2];
    channel_open_both(relay->channels, captures);
    relay->notes =
        mmap(NULL, sizeof *relay->notes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (relay->notes == MAP_FAILED ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ||
        (relay->pid = fork()) < 0) {
        error_set_code(error, errno);
        return NULL;
    }
    relay->socket = ends[relay->pid == 0];
    close(ends[relay->pid != 0]);
    if (relay->pid == 0) {
        close_others(relay);
        take_signals(relay->notes);
        serve(relay, clean_up, context);
        _exit(0);
    }
    relay->notes->last_output = clock_ms();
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

void relay_let_go(struct relay *relay)
{
    for (size_t i = 0; i < COUNT_OF(relay->channels); i++) {
        struct channel *channel = &relay->channels[i];
        if (channel->entry >= 0 && channel->source >= 0)
            close(channel->entry);
        if (channel->source >= 0 && channel->kind != CHANNEL_TERMINAL)
            close(channel->source);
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
    relay->notes->is_muted = is_muted;
}

void relay_cancel_clean_up(struct relay *relay)
{
    relay->notes->is_spared = true;
}

long relay_last_output(const struct relay *relay)
{
    return relay->notes->last_output;
}

struct kept_output relay_kept(const struct relay *relay)
{
    const struct notes *notes = relay->notes;
    size_t size = notes->size;
    size_t first = size < KEPT ? size : KEPT;
    size_t last = size - first < KEPT ? size - first : KEPT;
    size_t oldest = size > 2 * KEPT ? size % KEPT : 0;
    unsigned char *text = heap_alloc(first + last + 1);
    memcpy(text, notes->start, first);
    memcpy(text + first, notes->end + oldest, last - oldest);
    memcpy(text + first + last - oldest, notes->end, oldest);
    struct kept_output kept = {{text, first + last}, .has_gap = size > 2 * KEPT};
    if (kept.has_gap) {
        kept.lines_before_gap = count_lines(text, first);
        kept.lines_in_gap = notes->lines - count_lines(text, first + last);
    }
    return kept;
}

bool relay_also_got(struct relay *relay, int signal)
{
    for (long deadline = clock_ms() + WITNESS_MS;
         relay->notes->signals[signal] == relay->signals_seen[signal]; usleep(500))
        if (clock_ms() > deadline)
            return false;
    relay->signals_seen[signal] = relay->notes->signals[signal];
    return true;
}

bool relay_resize(const struct relay *relay)
{
    bool has_terminal = channel_resize(&relay->channels[0]);
    return channel_resize(&relay->channels[1]) || has_terminal;
}
