/* On a terminal, the command's output goes through a pseudo-terminal of cuwhy's, which has no input
 * and controls no job. A program that wants more of it than to write gets the real terminal. */
#include <asm/ioctls.h>
#include <asm/termbits.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "audit.h"

static bool is_device(long descriptor, struct stat *status)
{
    return SYSTEM(SYS_fstat, descriptor, status) == 0 && S_ISCHR(status->st_mode);
}

static long receive_descriptor(long socket)
{
    union {
        struct cmsghdr header;
        int words[CMSG_SPACE(sizeof(int)) / sizeof(int)];
    } control = {{0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    long got;
    do
        got = SYSTEM(SYS_recvmsg, socket, &message, MSG_CMSG_CLOEXEC);
    while (got == -EINTR);
    if (got != 1 || control.header.cmsg_type != SCM_RIGHTS)
        return -1;
    return control.words[CMSG_LEN(0) / sizeof(int)];
}

/* A new descriptor of the real terminal, or below 0 if `descriptor` is no pseudo-terminal of
 * cuwhy's. cuwhy answers once all that was written so far is out. */
static long ask_for_real(long descriptor, struct stat *status)
{
    enum { PATIENCE_SECONDS = 2 };
    char name[64] = RECORD_TERMINAL_PREFIX;
    if (!is_device(descriptor, status))
        return -1;
    text_append(name, sizeof name, NUMBER(status->st_dev));
    text_append(name, sizeof name, "-");
    text_append(name, sizeof name, NUMBER(status->st_rdev));
    long socket = write_connect(name, PATIENCE_SECONDS);
    if (socket < 0)
        return -1;
    long real = receive_descriptor(socket);
    SYSTEM(SYS_close, socket);
    return real;
}

static void replace_all(const struct stat *pseudo, long real, int asked)
{
    enum { SEARCHED = 256 }; /* bash keeps its terminal at 255 */
    for (int i = 0; i <= SEARCHED; i++) {
        int descriptor = i;
        if (i == SEARCHED)
            descriptor = asked;
        struct stat status = {0};
        if (!is_device(descriptor, &status) || status.st_dev != pseudo->st_dev ||
            status.st_rdev != pseudo->st_rdev)
            continue;
        bool closes_on_exec = SYSTEM(SYS_fcntl, descriptor, F_GETFD) & FD_CLOEXEC;
        SYSTEM(SYS_dup3, real, descriptor, closes_on_exec * O_CLOEXEC);
    }
}

void terminal_take(int descriptor, bool changes_it)
{
    struct stat status = {0};
    long real = ask_for_real(descriptor, &status);
    if (real >= 0) {
        replace_all(&status, real, descriptor);
        WRITE_ONCE("terminal");
    }
    /* This may be the real terminal, where earlier output must arrive before the change. */
    for (int output = 1; changes_it && real < 0 && output <= 2; output++)
        real = ask_for_real(output, &status);
    if (real >= 0)
        SYSTEM(SYS_close, real);
}

/* glibc's struct termios starts as the kernel's does. */
void terminal_correct_modes(int descriptor, void *answer)
{
    struct termios *modes = answer;
    struct termios true_modes = {0};
    long real = ask_for_real(descriptor, &(struct stat){0});
    if (real < 0)
        return;
    if (SYSTEM(SYS_ioctl, real, TCGETS, &true_modes) == 0)
        *modes = true_modes;
    SYSTEM(SYS_close, real);
}
