/* dpkg's lists of files, and its status file. */
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/path.h"
#include "base/pattern.h"
#include "collect/packages/records.h"

enum { LARGEST_FILE = 64 << 20 };
static const char lists[] = "/var/lib/dpkg/info";

static const char *field_of(struct bytes status, const char *name, const char *field)
{
    const char *head = str_format("\nPackage: %s\n", name);
    ptrdiff_t at = bytes_starts(status, head + 1) ? 0 : bytes_find(status, bytes_of(head));
    if (at < 0)
        return NULL;
    return pattern_capture_bytes(str_format("\\A(?:\\n?.++)+?\\n%s: (\\S+)", field),
                                 bytes_from(status, (uint64_t)at));
}

static void read_list(struct collector *collector, struct wanted_files *wanted, struct bytes status,
                      const char *file_name)
{
    const char *path = path_join(lists, file_name);
    struct bytes list = fs_load(collector->base, path, LARGEST_FILE);
    char *text = (char *)list.data;
    if (text && (strlen(text) < list.size || (list.size && text[0] != '/')))
        collector_add_gap(collector, path,
                          "it is damaged, so that package's files may not be known as its own");
    struct package *package = NULL;
    for (const char *line; (line = strsep(&text, "\n"));) {
        struct wanted_file *file = wanted_take(wanted, line);
        if (file && !package) {
            const char *name = pattern_capture("^(.*?)(?::.*)?\\.list$", file_name);
            package = package_new("dpkg", name, field_of(status, name, "Version"));
            package->is_held = str_equal(field_of(status, name, "Status"), "hold");
        }
        if (file)
            file->package = package;
    }
    free((void *)list.data);
}

/* There are thousands of lists, and a library's is nearly always named after it. */
static int likelihood(const struct wanted_files *wanted, const char *file_name)
{
    VEC_EACH_POINTER(stem, wanted->stems)
        if (str_starts(file_name, stem) &&
            !strchr("abcdefghijklmnopqrstuvwxyz", file_name[strlen(stem)]))
            return 2;
    return (str_starts(file_name, "lib") || str_starts(file_name, "cuda") ||
            str_starts(file_name, "zlib")) &&
           !str_contains(file_name, "-dev");
}

void dpkg_find_owners(struct collector *collector, struct wanted_files *wanted)
{
    str_list names = fs_list(collector->base, lists);
    struct bytes status = fs_load(collector->base, "/var/lib/dpkg/status", LARGEST_FILE);
    for (int level = 2; level >= 0; level--)
        VEC_EACH_POINTER(name, names)
            if (wanted->left && str_ends(name, ".list") && likelihood(wanted, name) == level)
                read_list(collector, wanted, status, name);
    free((void *)status.data);
}
