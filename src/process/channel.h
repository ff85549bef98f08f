/* One of a command's two outputs, seen without changing its nature: a terminal stays a terminal,
 * and a file is written directly and only read along. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <termios.h>

struct channel {
    enum { CHANNEL_UNSEEN, CHANNEL_PIPE, CHANNEL_TERMINAL, CHANNEL_FILE } kind;
    int sink;   /* standard output or standard error */
    int entry;  /* what the command gets in its place, or -1 */
    int source; /* where the bytes are read, or -1 */
    struct termios modes;
};

/* Outputs that go to one place share the first channel, which keeps their order. */
void channel_open_both(struct channel channels[2], bool captures);
/* Passes on what is ready, and returns its size. */
size_t channel_carry(struct channel *channel, unsigned char *buffer, size_t size);
void channel_close(struct channel *channel);
/* False when it is no terminal. */
bool channel_resize(const struct channel *channel);
