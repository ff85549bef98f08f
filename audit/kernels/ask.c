/* The module's end of question.h. */
#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "kernels.h"

enum { PATIENCE_SECONDS = 120 };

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
    long socket = write_connect(QUESTION_SOCKET, PATIENCE_SECONDS);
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
    if (!write_has_mark(QUESTION_VERIFY_MARK))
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
