#include "collect/kernels/questions.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/arena.h"

enum { MOST_BYTES = 1 << 30, MOST_PARTS = 16384, PATIENCE_SECONDS = 20 };

void questions_signal(int listener)
{
    fcntl(listener, F_SETOWN, getpid());
    fcntl(listener, F_SETFL, O_NONBLOCK | O_ASYNC);
}

static bool receive(int socket, void *into, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(socket, (char *)into + done, size - done, 0);
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

static bool receive_parts(struct asked *asked)
{
    size_t room = MOST_BYTES;
    for (struct part head; receive(asked->socket, &head, sizeof head); room -= head.size) {
        if (head.kind == PART_END)
            return true;
        if (head.size > room || asked->part_count == MOST_PARTS)
            return false;
        void *bytes = heap_alloc(head.size + 1);
        asked->parts = heap_resize(asked->parts, (asked->part_count + 1) * sizeof *asked->parts);
        asked->parts[asked->part_count++] = (struct received_part){head, {bytes, head.size}};
        if (!receive(asked->socket, bytes, head.size))
            return false;
    }
    return false;
}

static void forget(struct asked *asked)
{
    ASKED_EACH(part, asked)
    free((void *)part->bytes.data);
    free(asked->parts);
    close(asked->socket);
}

bool questions_next(int listener, struct asked *asked)
{
    static const struct timeval patience = {PATIENCE_SECONDS, 0};
    for (int socket; (socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; forget(asked)) {
        struct ucred peer = {0};
        getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
        setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
        setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
        *asked = (struct asked){socket, peer.pid};
        if (receive(socket, &asked->question, sizeof asked->question) && receive_parts(asked))
            return true;
    }
    return false;
}

void questions_answer(struct asked *asked, struct answer answer, str_list texts)
{
    str_builder text = {0};
    VEC_EACH_POINTER(one, texts)
        str_append(&text, one, strlen(one) + 1);
    answer.text_size = (uint32_t)text.count;
    if (send(asked->socket, &answer, sizeof answer, MSG_NOSIGNAL) > 0 && text.count)
        send(asked->socket, text.items, text.count, MSG_NOSIGNAL);
    forget(asked);
}

struct bytes asked_part(const struct asked *asked, enum sent_kind kind)
{
    ASKED_EACH(part, asked)
    if (part->head.kind == kind)
        return part->bytes;
    return (struct bytes){0};
}

const char *asked_text(struct bytes part)
{
    if (!part.size)
        return "";
    return str_slice((const char *)part.data, part.size);
}

size_t asked_pointer_count(const struct asked *asked)
{
    return asked_part(asked, PART_POINTERS).size / sizeof(struct pointer);
}

struct pointer asked_pointer(const struct asked *asked, size_t index)
{
    struct pointer pointer = {0};
    struct bytes all = asked_part(asked, PART_POINTERS);
    if (all.data && index < all.size / sizeof pointer)
        memcpy(&pointer, all.data + index * sizeof pointer, sizeof pointer);
    return pointer;
}
