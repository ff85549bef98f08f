#include "base/hostlist.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

static const char digits[] = "0123456789";

/* A name, split around the last number before any domain. */
struct host {
    const char *prefix, *number, *suffix;
};

static struct host split(const char *name)
{
    enum { LONGEST_NUMBER = 9 };
    size_t end = strcspn(name, "./");
    while (end && !strchr(digits, name[end - 1]))
        end--;
    size_t start = end;
    while (start && strchr(digits, name[start - 1]))
        start--;
    if (start == end || end - start > LONGEST_NUMBER)
        return (struct host){name, "", ""};
    return (struct host){str_slice(name, start), str_slice(name + start, end - start), name + end};
}

static int compare_groups(const struct host *a, const struct host *b)
{
    int order = strcmp(a->prefix, b->prefix);
    if (order)
        return order;
    if (*a->number && *b->number)
        return strcmp(a->suffix, b->suffix);
    return !!*a->number - !!*b->number;
}

static int compare_hosts(const void *a, const void *b)
{
    const struct host *first = a;
    const struct host *second = b;
    int order = compare_groups(first, second);
    if (!order)
        order = (int)strlen(first->number) - (int)strlen(second->number);
    if (order)
        return order;
    return strcmp(first->number, second->number);
}

/* A range is padded to the width of its first number. */
static bool continues(const struct host *first, const struct host *last, const struct host *next)
{
    return str_equal(str_format("%0*d", (int)strlen(first->number), str_number(last->number) + 1),
                     next->number);
}

static const char *format_group(const struct host *host, const struct host *end)
{
    if (end - host == 1 || !*host->number)
        return str_format("%s%s%s", host->prefix, host->number, host->suffix);
    str_list ranges = {0};
    for (const struct host *first = host; first < end;) {
        const struct host *last = first;
        while (last + 1 < end && continues(first, last, last + 1))
            last++;
        if (last == first)
            VEC_PUSH(ranges, first->number);
        else
            VEC_PUSH(ranges, str_format("%s-%s", first->number, last->number));
        first = last + 1;
    }
    return str_format("%s[%s]%s", host->prefix, str_join(ranges, ","), host->suffix);
}

const char *hostlist(str_list names)
{
    struct host *hosts = arena_array(names.count, sizeof *hosts);
    str_list groups = {0};
    for (size_t i = 0; i < names.count; i++)
        hosts[i] = split(names.items[i]);
    qsort(hosts, names.count, sizeof *hosts, compare_hosts);
    for (size_t first = 0, next = 0; first < names.count; first = next) {
        while (next < names.count && compare_groups(&hosts[first], &hosts[next]) == 0)
            next++;
        VEC_PUSH(groups, format_group(&hosts[first], &hosts[next]));
    }
    return str_join(groups, ",");
}
