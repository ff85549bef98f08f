#include "process/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "audit/record.h"
#include "base/str.h"
#include "process/listener.h"

static void open_terminal(struct channel *channel)
{
    char name[64];
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (master < 0)
        return;
    if (unlockpt(master) != 0 || ptsname_r(master, name, sizeof name) != 0 ||
        (channel->entry = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0) {
        close(master);
        return;
    }
    channel->kind = CHANNEL_TERMINAL;
    channel->source = master;
    tcgetattr(channel->sink, &channel->modes);
    channel->modes.c_oflag &= ~(tcflag_t)OPOST; /* the real terminal does that */
    tcsetattr(master, TCSANOW, &channel->modes);
    tcgetattr(master, &channel->modes);
    channel_resize(channel);
}

static void open_file(struct channel *channel)
{
    channel->source = open(str_format("/proc/self/fd/%d", channel->sink), O_RDONLY | O_CLOEXEC);
    if (channel->source < 0)
        return;
    channel->kind = CHANNEL_FILE;
    if (fcntl(channel->sink, F_GETFL) & O_APPEND)
        lseek(channel->source, 0, SEEK_END);
    else
        lseek(channel->source, lseek(channel->sink, 0, SEEK_CUR), SEEK_SET);
}

static void open_one(struct channel *channel, const struct stat *status)
{
    struct stat null;
    int ends[2];
    bool is_null = stat("/dev/null", &null) == 0 && S_ISCHR(status->st_mode) &&
                   null.st_rdev == status->st_rdev;
    if (isatty(channel->sink)) {
        open_terminal(channel);
    } else if (S_ISREG(status->st_mode)) {
        open_file(channel);
    } else if ((is_null || S_ISFIFO(status->st_mode) || S_ISSOCK(status->st_mode)) &&
               pipe2(ends, O_CLOEXEC) == 0) {
        channel->kind = CHANNEL_PIPE;
        channel->source = ends[0];
        channel->entry = ends[1];
    }
    if (channel->source >= 0)
        fcntl(channel->source, F_SETFL, O_NONBLOCK);
}

void channel_open_both(struct channel channels[2], bool captures)
{
    struct stat status[2] = {0};
    bool is_open[2];
    for (int i = 0; i < 2; i++) {
        channels[i] = (struct channel){CHANNEL_UNSEEN, STDOUT_FILENO + i, -1, -1, -1};
        is_open[i] = captures && fstat(channels[i].sink, &status[i]) == 0;
    }
    if (is_open[0])
        open_one(&channels[0], &status[0]);
    if (is_open[0] && status[0].st_dev == status[1].st_dev && status[0].st_ino == status[1].st_ino)
        channels[1].entry = channels[0].entry;
    else if (is_open[1])
        open_one(&channels[1], &status[1]);
}

void channel_listen(struct channel *channel, const char *folder)
{
    struct stat status;
    if (channel->kind != CHANNEL_TERMINAL || fstat(channel->entry, &status) != 0)
        return;
    channel->listener =
        listener_open(folder, str_format(RECORD_TERMINAL_PREFIX "%ld-%ld", (long)status.st_dev,
                                         (long)status.st_rdev));
}

void channel_give_terminal(const struct channel *channel, int asker)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } control = {.room = {0}};
    control.header = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
    memcpy(control.room + CMSG_LEN(0), &channel->sink, sizeof(int));
    sendmsg(asker,
            &(struct msghdr){.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control},
            MSG_NOSIGNAL | MSG_DONTWAIT);
}

static int open_again(int terminal)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", terminal);
    return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* Linux refuses even an empty read while another process waits in one. */
static bool has_reader(const struct channel *channel)
{
    char name[64];
    if (ptsname_r(channel->source, name, sizeof name) != 0)
        return false;
    int slave = open(name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    bool has = read(slave, name, 0) < 0 && errno == EAGAIN;
    close(slave);
    return has;
}

void channel_pass_input_on(struct channel *channel)
{
    if (channel->kind != CHANNEL_TERMINAL || channel->source < 0 ||
        poll(&(struct pollfd){channel->sink, POLLIN}, 1, 0) != 1)
        return;
    pid_t foreground = tcgetpgrp(channel->sink);
    struct termios modes;
    if ((foreground > 0 && foreground != getpgrp()) || !has_reader(channel) ||
        tcgetattr(channel->source, &modes) != 0)
        return;
    /* A byte at a time where there are no lines, so that keys typed ahead stay for the shell. */
    unsigned char keys[4096];
    int real = open_again(channel->sink);
    ssize_t count = read(real, keys, modes.c_lflag & ICANON ? sizeof keys : 1);
    close(real);
    if (count < 0)
        return;
    if (count == 0)
        keys[count++] = modes.c_cc[VEOF];
    modes.c_lflag |= EXTPROC; /* the real terminal has echoed and edited them */
    tcsetattr(channel->source, TCSANOW, &modes);
    if (write(channel->source, keys, (size_t)count) < 0)
        return;
}

/* A program that runs untraced may set the input modes through its output descriptor, so they are
 * copied to the real terminal. */
static void pass_modes_on(struct channel *channel)
{
    struct termios now = channel->modes;
    struct termios real;
    if (tcgetattr(channel->source, &now) != 0)
        return;
    now.c_lflag = (now.c_lflag & ~(tcflag_t)EXTPROC) | (channel->modes.c_lflag & EXTPROC);
    if (tcgetattr(channel->sink, &real) != 0 ||
        (now.c_lflag == channel->modes.c_lflag && now.c_iflag == channel->modes.c_iflag &&
         memcmp(now.c_cc, channel->modes.c_cc, sizeof now.c_cc) == 0))
        return;
    channel->modes = now;
    now.c_oflag = real.c_oflag;
    tcsetattr(channel->sink, TCSANOW, &now);
}

static bool write_all(int sink, const unsigned char *bytes, size_t size)
{
    while (size) {
        ssize_t done = write(sink, bytes, size);
        if (done < 0 && errno == EAGAIN)
            poll(&(struct pollfd){sink, POLLOUT}, 1, -1);
        else if (done < 0 && errno != EINTR)
            return false;
        if (done > 0) {
            bytes += done;
            size -= (size_t)done;
        }
    }
    return true;
}

size_t channel_forward(struct channel *channel, unsigned char *buffer, size_t size)
{
    if (channel->source < 0)
        return 0;
    if (channel->kind == CHANNEL_TERMINAL)
        pass_modes_on(channel);
    ssize_t got = read(channel->source, buffer, size);
    size_t count = 0;
    if (got > 0)
        count = (size_t)got;
    if (channel->kind == CHANNEL_FILE || (got < 0 && (errno == EAGAIN || errno == EINTR)))
        return count;
    if (!count || !write_all(channel->sink, buffer, count))
        channel_close(channel);
    return count;
}

void channel_close(struct channel *channel)
{
    close(channel->source);
    close(channel->sink);
    if (channel->listener >= 0)
        close(channel->listener);
    channel->source = channel->listener = -1;
}

bool channel_resize(const struct channel *channel)
{
    struct winsize size;
    struct winsize before;
    return channel->kind == CHANNEL_TERMINAL && ioctl(channel->sink, TIOCGWINSZ, &size) == 0 &&
           ioctl(channel->source, TIOCGWINSZ, &before) == 0 &&
           memcmp(&size, &before, sizeof size) != 0 &&
           ioctl(channel->source, TIOCSWINSZ, &size) == 0;
}
