/* conda-meta. Its files come to tens of megabytes, so only their lists of files are read. */
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/pattern.h"
#include "collect/packages/records.h"

enum { LARGEST_RECORD = 128 << 20 };

/* False when the list is not there, or does not end. */
static bool add_files(struct map *owners, struct package *package, char *text)
{
    static const char blanks[] = " \t\r\n,:";
    char *at = strstr(text, "\"files\"");
    if (!at)
        return false;
    at += strlen("\"files\"");
    at += strspn(at, blanks);
    if (*at++ != '[')
        return false;
    while (*(at += strspn(at, blanks)) == '"') {
        const char *path = ++at;
        while (*at && *at != '"')
            at += 1 + (at[0] == '\\' && at[1]);
        if (!*at)
            return false;
        *at++ = '\0';
        if (strstr(path, ".so") || strstr(path, "bin"))
            map_put(owners, str_copy(path), package);
    }
    return *at == ']';
}

static bool ends_like_json(struct bytes record)
{
    while (record.size && strchr(" \t\r\n", bytes_u8(record, record.size - 1)))
        record.size--;
    return bytes_u8(record, record.size - 1) == '}';
}

static void read_package(struct collector *collector, struct map *owners, const char *path)
{
    struct package *package = package_new(
        "conda", str_or(pattern_capture("^(.+)-[^-]+-[^-]+$", path_name(path)), path_name(path)),
        pattern_capture("-([^-]+)-[^-]+$", path_name(path)));
    struct bytes record = fs_load(collector->setup.fs, path, LARGEST_RECORD);
    bool is_whole = ends_like_json(record);
    if (!record.data || !add_files(owners, package, (char *)record.data) || !is_whole)
        collector_add_gap(
            collector, path,
            "it is damaged or unreadable, so the files of %s may not be known as its own",
            package->name);
    free((void *)record.data);
}

const struct package *conda_owner(struct collector *collector, const char *prefix, const char *path)
{
    struct map *owners = map_get(&collector->conda_prefixes, prefix);
    if (!owners) {
        owners = ARENA_NEW(struct map);
        map_put(&collector->conda_prefixes, prefix, owners);
        str_list records = fs_glob_in(collector->setup.fs, prefix, "conda-meta/*.json");
        VEC_EACH_POINTER(record, records)
            read_package(collector, owners, record);
    }
    return map_get(owners, str_or(path_below(path, prefix), ""));
}
