/* Captures a command's standard output or error without changing its type: a terminal stays a
 * terminal, and a regular file is written directly while cuwhy reads behind it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <termios.h>

struct channel {
    enum { CHANNEL_UNSEEN, CHANNEL_PIPE, CHANNEL_TERMINAL, CHANNEL_FILE } kind;
    int sink;     /* standard output or standard error */
    int entry;    /* the descriptor that the command gets instead, or -1 */
    int source;   /* where the bytes are read, or -1 */
    int listener; /* where the audit module asks for the real terminal, or -1 */
    struct termios modes;
};

/* Outputs that go to one place share the first channel, which keeps their order. */
void channel_open_both(struct channel channels[2], bool captures);
/* Makes the listener of a terminal, in the folder of records. */
void channel_listen(struct channel *channel, const char *folder);
/* Answers a connection to the listener. */
void channel_give_terminal(const struct channel *channel, int asker);
/* Forwards what was typed, if a program waits to read it from its output descriptor. */
void channel_pass_input_on(struct channel *channel);
/* Forwards the output that is ready, and returns its size. */
size_t channel_forward(struct channel *channel, unsigned char *buffer, size_t size);
void channel_close(struct channel *channel);
/* Copies the terminal's size to the pseudo-terminal. True if that changed it. */
bool channel_resize(const struct channel *channel);
