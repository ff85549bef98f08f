#include "process/descendants.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fs/fs.h"

/* Positions in /proc/PID/stat, after the name. */
enum { STATE = 0, PARENT = 1, USER_TIME = 11, SYSTEM_TIME = 12, THREADS = 17, FIELDS_READ = 18 };

static bool read_status(pid_t pid, long fields[FIELDS_READ])
{
    struct bytes text = fs_load(fs_host(), str_format("/proc/%d/stat", pid), 1024);
    char *at = text.data ? strrchr((const char *)text.data, ')') : NULL;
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

pid_list descendants_list(pid_t left_out)
{
    struct link {
        pid_t child, parent;
    };
    VEC(struct link) links = {0};
    str_list names = fs_list(fs_host(), "/proc");
    VEC_EACH_POINTER(name, names) {
        long fields[FIELDS_READ];
        pid_t pid = str_number(name);
        if (pid > 0 && pid != left_out && read_status(pid, fields) &&
            (fields[STATE] != 'Z' || fields[THREADS] > 1))
            VEC_PUSH(links, (struct link){pid, (pid_t)fields[PARENT]});
    }
    pid_list found = {0};
    for (size_t next = 0; next <= found.count && next <= links.count; next++)
        VEC_EACH(link, links)
            if (link->parent == (next ? found.items[next - 1] : getpid()))
                VEC_PUSH(found, link->child);
    return found;
}

long descendants_cpu_time(pid_t pid)
{
    long fields[FIELDS_READ];
    return read_status(pid, fields) ? fields[USER_TIME] + fields[SYSTEM_TIME] : 0;
}
