/* Decompresses gzip or zstd on a second thread, while the first consumes the output. */
#pragma once

#include <archive.h>
#include <stdint.h>

struct read_ahead;

/* `read` is called on that thread, so it must not use the arena. Uncompressed data passes
 * unchanged. */
struct read_ahead *read_ahead_start(archive_read_callback *read, void *context);
/* Its context is the struct read_ahead. */
archive_read_callback read_ahead_next;
/* The total decompressed size once the stream has ended without error; else 0. */
uint64_t read_ahead_length(const struct read_ahead *ahead);
void read_ahead_stop(struct read_ahead *ahead);
