/* `probe serve` opens libraries and calls their functions for cuwhy. The two share a block of
 * memory that starts with a struct probe_exchange. One byte on the socket signals a request or a
 * reply. */
#pragma once

enum { PROBE_SOCKET = 3, PROBE_MEMORY = 4, PROBE_MOST_ARGUMENTS = 20 };
enum { PROBE_MEMORY_SIZE = 160 << 20 };

enum probe_request { PROBE_OPEN, PROBE_CALL };

struct probe_exchange {
    long base; /* where the probe has mapped this block */
    enum probe_request request;
    char text[4096]; /* a path or a function's name; in the answer, why it is absent */
    long arguments[PROBE_MOST_ARGUMENTS];
    int is_absent, result;
};

int probe_serve(void);
