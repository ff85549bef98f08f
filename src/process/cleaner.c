#include "process/cleaner.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "fs/fs.h"

static bool mentions(pid_t pid, const char *file, const char *folder)
{
    enum { LONGEST = 8 << 20 };
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    struct bytes text = fs_load_start(fs_host(), path, LONGEST);
    bool does = text.data && memmem(text.data, text.size, folder, strlen(folder));
    free((void *)text.data);
    return does;
}

/* A daemon may write its title over its environment, and a static one maps no module. */
static pid_list find_users(const char *folder)
{
    pid_list users = {0};
    str_list names = fs_list(fs_host(), "/proc");
    VEC_EACH_POINTER(name, names) {
        pid_t pid = str_number(name);
        if (pid > 0 && (mentions(pid, "environ", folder) || mentions(pid, "maps", folder)))
            VEC_PUSH(users, pid);
    }
    return users;
}

/* False when the cleaner is told to end. */
static bool wait_for(pid_list users, const sigset_t *endings)
{
    enum { FIRST_PAUSE_MS = 10, LONGEST_PAUSE_MS = 900 };
    long pause_ms = FIRST_PAUSE_MS;
    do {
        if (sigtimedwait(endings, NULL, &(struct timespec){0, pause_ms * 1000000}) > 0)
            return false;
        while (users.count && !descendants_is_alive(*VEC_LAST(users)))
            users.count--;
        if (pause_ms < LONGEST_PAUSE_MS)
            pause_ms += FIRST_PAUSE_MS;
    } while (users.count);
    return true;
}

/* It must keep no pipe open, no terminal and no mount busy. */
static void detach(void)
{
    str_list descriptors = fs_list(fs_host(), "/proc/self/fd");
    VEC_EACH_POINTER(descriptor, descriptors)
        close(str_number(descriptor));
    setsid();
    prctl(PR_SET_NAME, "cuwhy-cleaner");
    if (chdir("/") != 0)
        return;
}

void cleaner_start(const char *folder, pid_list users, void (*remove)(const char *folder))
{
    if (fork() != 0)
        return;
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    detach();
    /* One look can miss a process that forks and exits meanwhile. */
    for (int empty_looks = 0; empty_looks < 2 && wait_for(users, &endings);) {
        users = find_users(folder);
        empty_looks++;
        if (users.count)
            empty_looks = 0;
    }
    remove(folder);
    _exit(0);
}
