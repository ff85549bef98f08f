/* The module's end of question.h. */
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "kernels.h"

enum { PATIENCE_SECONDS = 120, LONGEST_PATH = 640 };

struct plan plan;
struct tally *tally;
static uint64_t token;

void ask_path(char *path, size_t size, const char *name)
{
    path[0] = '\0';
    text_append(path, size, write_folder());
    text_append(path, size, "/");
    text_append(path, size, name);
    text_append(path, size, NUMBER(token));
}

static long open_folder(void)
{
    return SYSTEM(SYS_openat, AT_FDCWD, write_folder(), O_PATH | O_CLOEXEC);
}

static long connect_to_cuwhy(void)
{
    /* The folder's own path may be too long for a socket's address. */
    struct sockaddr_un address = {AF_UNIX, "/proc/self/fd/"};
    long folder = open_folder();
    text_append(address.sun_path, sizeof address.sun_path, NUMBER(folder));
    text_append(address.sun_path, sizeof address.sun_path, "/" QUESTION_SOCKET);
    long socket = SYSTEM(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC);
    const struct timeval patience = {PATIENCE_SECONDS, 0};
    SYSTEM(SYS_setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    SYSTEM(SYS_setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    long status;
    do
        status = SYSTEM(SYS_connect, socket, &address, sizeof address);
    while (status == -EINTR);
    SYSTEM(SYS_close, folder);
    if (status == 0)
        return socket;
    SYSTEM(SYS_close, socket);
    return -1;
}

/* `call` is SYS_sendto or SYS_recvfrom. After a failure, all later transfers fail at once. */
static bool transfer(long call, long socket, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        long moved = SYSTEM(call, socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (moved > 0) {
            done += (size_t)moved;
        } else if (moved != -EINTR) {
            SYSTEM(SYS_shutdown, socket, SHUT_RDWR);
            return false;
        }
    }
    return true;
}

long ask_begin(struct question question)
{
    WRITE_ONCE("kernels", NUMBER(token));
    question.token = token;
    question.thread = (uint32_t)SYSTEM(SYS_gettid);
    long socket = connect_to_cuwhy();
    transfer(SYS_sendto, socket, &question, sizeof question);
    return socket;
}

void ask_part(long socket, struct part part, const void *bytes)
{
    transfer(SYS_sendto, socket, &part, sizeof part);
    transfer(SYS_sendto, socket, bytes, part.size);
}

void ask_name(long socket, const char *name)
{
    if (!name)
        name = "";
    ask_part(socket, (struct part){PART_NAME, .size = text_length(name)}, name);
}

bool ask_end(long socket, struct answer *answer, const char **text)
{
    *answer = (struct answer){0};
    ask_part(socket, (struct part){PART_END}, NULL);
    bool is_answered = transfer(SYS_recvfrom, socket, answer, sizeof *answer);
    if (is_answered && text) {
        *text = memory_take(answer->text_size + 2);
        is_answered = *text && transfer(SYS_recvfrom, socket, *text, answer->text_size);
    }
    SYSTEM(SYS_close, socket);
    return is_answered;
}

void ask_start(void)
{
    token = ((uint64_t)time_us() ^ (uint64_t)SYSTEM(SYS_getpid) << 40) & INT64_MAX;
    long folder = open_folder();
    bool verifies = SYSTEM(SYS_faccessat, folder, QUESTION_VERIFY_MARK, 0) == 0;
    SYSTEM(SYS_close, folder);
    if (!verifies)
        return;
    char path[LONGEST_PATH];
    struct answer answer;
    ask_path(path, sizeof path, QUESTION_TALLY_FILE);
    long socket = ask_begin((struct question){ASK_PLAN});
    ask_name(socket, program_path);
    /* cuwhy has made the file by the time it answers. */
    if (ask_end(socket, &answer, NULL))
        tally = write_map_file(path, sizeof *tally);
    if (tally)
        plan = (struct plan){true, answer.flags & PLAN_SCANS, answer.flags & PLAN_SYNCHRONIZES,
                             answer.flags & PLAN_DUMPS, answer.number};
}
