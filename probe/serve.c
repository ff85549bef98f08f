/* The probe's side of protocol.h. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "old_glibc.h"
#include "protocol.h"

OLD_SYMBOL(dlopen);
OLD_SYMBOL(dlsym);
OLD_SYMBOL(dlerror);

enum { MOST_LIBRARIES = 512 };

static void *libraries[MOST_LIBRARIES];
static int library_count;

static void open_library(struct probe_exchange *exchange)
{
    void *library = dlopen(exchange->text, RTLD_LAZY);
    exchange->is_absent = !library;
    if (!library)
        snprintf(exchange->text, sizeof exchange->text, "%s", dlerror());
    else if (library_count < MOST_LIBRARIES)
        libraries[library_count++] = library;
}

/* A preload wins, as it does in the target; then a library wins over what it depends on. */
static void *find(const char *name)
{
    void *function = dlsym(RTLD_DEFAULT, name);
    for (int i = library_count; !function && i-- > 0;)
        function = dlsym(libraries[i], name);
    return function;
}

/* On both processors an integer or a pointer takes one word, and extra arguments are ignored. */
static void call(struct probe_exchange *exchange)
{
#define FIVE_WORDS long, long, long, long, long
#define FIVE_FROM(i) word[i], word[i + 1], word[i + 2], word[i + 3], word[i + 4]
    typedef int any_function(FIVE_WORDS, FIVE_WORDS, FIVE_WORDS, FIVE_WORDS);
    any_function *function = (any_function *)find(exchange->text);
    const long *word = exchange->arguments;
    exchange->is_absent = !function;
    if (function)
        exchange->result = function(FIVE_FROM(0), FIVE_FROM(5), FIVE_FROM(10), FIVE_FROM(15));
}

int probe_serve(void)
{
    struct probe_exchange *exchange =
        mmap(NULL, PROBE_MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, PROBE_MEMORY, 0);
    if (exchange == MAP_FAILED)
        return 2;
    signal(SIGINT, SIG_IGN); /* Ctrl-C is for cuwhy, which then reports */
    exchange->base = (long)exchange;
    char turn = 0;
    while (write(PROBE_SOCKET, &turn, 1) == 1 && read(PROBE_SOCKET, &turn, 1) == 1) {
        if (exchange->request == PROBE_OPEN)
            open_library(exchange);
        else
            call(exchange);
    }
    _exit(0);
}
