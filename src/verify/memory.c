/* Patterns in the GPU's memory, and copies to it, within it and back. */
#include <string.h>

#include "verify/suites.h"

enum { BLOCK = 16 << 20 };

static void expect_words(struct rig *rig, const uint32_t *got, const uint32_t *wanted, size_t size)
{
    if (!rig_ok(rig))
        return;
    size_t count = memcmp(got, wanted, size) == 0 ? 1 : size / sizeof *got;
    for (size_t i = 0; i < count; i++)
        rig_expect(rig, got[i], wanted[i], 0);
}

static uint32_t *random_words(struct rig *rig, size_t size)
{
    uint64_t *words = rig_host(rig, size);
    for (size_t i = 0; i < size / sizeof *words; i++)
        words[i] = random_next(&rig->random);
    return (uint32_t *)words;
}

/* The block passes through all of the allocation, then its complement does: each bit is 0 and 1. */
static void test_chain(struct rig *rig)
{
    rig_begin(rig, "random bits and their complement through %zu MiB", rig->pool_size >> 20);
    uint32_t *words = random_words(rig, BLOCK);
    for (int pass = 0; pass < 2; pass++) {
        rig->pool_used = 0;
        long at = rig_upload(rig, words, BLOCK);
        for (; at + 2L * BLOCK <= rig->pool + (long)rig->pool_size; at += BLOCK)
            TEST(rig, "cuMemcpyDtoD_v2", at + BLOCK, at, BLOCK);
        expect_words(rig, rig_download(rig, at, BLOCK), words, BLOCK);
        for (size_t i = 0; i < BLOCK / sizeof *words; i++)
            words[i] = ~words[i];
    }
    rig_end(rig);
}

static void test_fills(struct rig *rig)
{
    enum { SIZE = 1 << 20 };
    static const unsigned char patterns[] = {0x00, 0xff, 0x55, 0xaa};
    rig_begin(rig, "fixed patterns");
    uint32_t *wanted = rig_host(rig, SIZE);
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        long device = rig_poisoned(rig, SIZE);
        TEST(rig, "cuMemsetD8_v2", device, patterns[i], SIZE);
        expect_words(rig, rig_download(rig, device, SIZE), memset(wanted, patterns[i], SIZE), SIZE);
    }
    rig_end(rig);
}

static void test_odd_copies(struct rig *rig)
{
    enum { SIZE = 1 << 17, COPIES = 32 };
    rig_begin(rig, "copies at odd sizes and addresses");
    const char *source = (char *)random_words(rig, SIZE);
    char *wanted = memset(rig_host(rig, SIZE), POISON, SIZE);
    long device = rig_poisoned(rig, SIZE);
    for (int i = 0; i < COPIES; i++) {
        size_t to = random_next(&rig->random) % (SIZE / 2);
        size_t size = 1 + random_next(&rig->random) % (SIZE / 2 >> i % 16);
        memcpy(wanted + to, source + i, size);
        TEST(rig, "cuMemcpyHtoD_v2", device + (long)to, rig_at(rig, source + i), (long)size);
    }
    expect_words(rig, rig_download(rig, device, SIZE), (uint32_t *)wanted, SIZE);
    rig_end(rig);
}

void suite_memory(struct rig *rig)
{
    static void (*const tests[])(struct rig *) = {test_odd_copies, test_fills, test_chain};
    for (size_t i = 0; i < COUNT_OF(tests) && rig_is_alive(rig); i++)
        tests[i](rig);
}
