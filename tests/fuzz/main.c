/* libFuzzer's entry points. $CUWHY_FUZZ names the target. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "fuzz.h"

/* cuwhy frees little, since it never lives long. So a round ends when it has grown, and the runner
 * starts another. */
enum { MOST_IN_A_ROUND = 1 << 30, MOST_FOR_AN_INPUT = 512 << 20 };

// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer's name; GCC has no header for it
size_t __sanitizer_get_current_allocated_bytes(void);
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter)
{
    (void)argc, (void)argv;
    for (target = fuzz_targets; target->name; target++)
        if (str_equal(target->name, getenv("CUWHY_FUZZ")))
            return 0;
    fputs("set CUWHY_FUZZ to the name of a target in tests/fuzz/targets.c\n", stderr);
    exit(2);
}

static bool has_many_open_files(void)
{
    int half = getdtablesize() / 2;
    return fcntl(half, F_GETFD) >= 0 || fcntl(half + 100, F_GETFD) >= 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t before = __sanitizer_get_current_allocated_bytes();
    target->read((struct bytes){data, size});
    files_reset();
    size_t after = __sanitizer_get_current_allocated_bytes();
    if (after > before + MOST_FOR_AN_INPUT) {
        fprintf(stderr, "an input of %zu bytes took %zu MiB\n", size, (after - before) >> 20);
        abort();
    }
    if (after > MOST_IN_A_ROUND || has_many_open_files())
        raise(SIGUSR1);
    return 0;
}
