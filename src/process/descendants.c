#include "process/descendants.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "fs/fs.h"

/* Positions in /proc/PID/stat, after the name. */
enum {
    STATE = 0,
    PARENT = 1,
    MAJOR_FAULTS = 9,
    USER_TIME = 11,
    SYSTEM_TIME = 12,
    THREADS = 17,
    FIELDS_READ = 18
};

static bool read_status(pid_t pid, long fields[FIELDS_READ])
{
    char path[32]; /* not in the arena: some callers ask for days */
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    struct bytes text = fs_load(fs_host(), path, 1024);
    char *at = NULL;
    if (text.data)
        at = strrchr((const char *)text.data, ')');
    bool is_read = at && strlen(at) > 3;
    if (is_read) {
        fields[STATE] = (unsigned char)at[2];
        at += 3;
        for (size_t i = PARENT; i < FIELDS_READ; i++)
            fields[i] = strtol(at, &at, 10);
    }
    free((void *)text.data);
    return is_read;
}

static bool is_alive(const long fields[FIELDS_READ])
{
    return fields[STATE] != 'Z' || fields[THREADS] > 1;
}

bool descendants_is_alive(pid_t pid)
{
    long fields[FIELDS_READ];
    return read_status(pid, fields) && is_alive(fields);
}

bool descendants_is_stopped(pid_t pid)
{
    long fields[FIELDS_READ];
    return read_status(pid, fields) && fields[STATE] == 'T';
}

bool descendants_has_stopped_child(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, pid);
    char *children = (char *)fs_load(fs_host(), path, 1024).data;
    bool has = false;
    pid_t child;
    for (char *at = children; at && !has && (child = (pid_t)strtol(at, &at, 10)) > 0;)
        has = getpgid(child) == pid && descendants_is_stopped(child);
    free(children);
    return has;
}

pid_list descendants_of(pid_t top, pid_t left_out)
{
    struct link {
        pid_t child, parent;
    };
    VEC(struct link) links = {0};
    str_list names = fs_list(fs_host(), "/proc");
    VEC_EACH_POINTER(name, names) {
        long fields[FIELDS_READ];
        pid_t pid = str_number(name);
        if (pid > 0 && pid != left_out && read_status(pid, fields) && is_alive(fields))
            VEC_PUSH(links, (struct link){pid, (pid_t)fields[PARENT]});
    }
    pid_list found = {0};
    for (size_t next = 0; next <= found.count && next <= links.count; next++) {
        pid_t parent = next ? found.items[next - 1] : top;
        VEC_EACH(link, links)
            if (link->parent == parent)
                VEC_PUSH(found, link->child);
    }
    return found;
}

pid_list descendants_list(pid_t left_out)
{
    return descendants_of(getpid(), left_out);
}

pid_t descendants_parent(pid_t pid)
{
    long fields[FIELDS_READ];
    return read_status(pid, fields) ? (pid_t)fields[PARENT] : 0;
}

long descendants_cpu_time(pid_t pid)
{
    long fields[FIELDS_READ];
    if (!read_status(pid, fields))
        return 0;
    return fields[USER_TIME] + fields[SYSTEM_TIME];
}

pid_list descendants_idle(pid_t left_out)
{
    enum { SAMPLE_US = 200000 };
    pid_list all = descendants_list(left_out);
    pid_list idle = {0};
    long *before = arena_array(all.count, sizeof *before);
    for (size_t i = 0; i < all.count; i++)
        before[i] = descendants_cpu_time(all.items[i]);
    usleep(SAMPLE_US);
    for (size_t i = 0; i < all.count; i++)
        if (descendants_cpu_time(all.items[i]) == before[i])
            VEC_PUSH(idle, all.items[i]);
    return idle;
}

long descendants_pages_read(pid_t pid)
{
    long fields[FIELDS_READ];
    if (!read_status(pid, fields))
        return 0;
    return fields[MAJOR_FAULTS];
}
