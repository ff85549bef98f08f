/* Usage: cuwhy-datacheck FOLDER. Exits with 1 if the data in FOLDER has a mistake. */
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "base/pattern.h"
#include "datacheck/check.h"
#include "facts/table_parse.h"

static str_list paths;

static int add_path(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    /* Editors leave such files beside the one that is open. */
    bool is_scratch = pattern_matches("^[.#]|~$", path + position->base);
    if (kind != FTW_D && !is_scratch && !str_ends(path, ".md"))
        VEC_PUSH(paths, str_copy(path));
    return 0;
}

static struct embedded_file read_file(const char *path, const char *name)
{
    const char *place = str_format("data/%s:1", name);
    str_builder text = {0};
    FILE *file = fopen(path, "re");
    if (file) {
        char block[BUFSIZ];
        while (!feof(file) && !ferror(file))
            str_append(&text, block, fread(block, 1, sizeof block, file));
        fclose(file);
    } else {
        check_fail(place, "%s", strerror(errno));
    }
    if (!pattern_matches("\\.(rec|tsv|txt)$", name))
        check_fail(place, "a data file ends in .rec, .tsv or .txt");
    size_t size = text.count;
    const unsigned char *start = (const unsigned char *)str_finish(&text);
    return (struct embedded_file){name, start, start + size};
}

/* In the order in which cmake/data.cmake compiles them in. */
static const struct embedded_file *read_folder(const char *folder)
{
    enum { MOST_OPEN_FOLDERS = 8 };
    if (nftw(folder, add_path, MOST_OPEN_FOLDERS, 0) != 0)
        check_fail(folder, "%s", strerror(errno));
    else if (!paths.count)
        check_fail(folder, "it holds no data files");
    str_list_sort(paths);
    VEC(struct embedded_file) files = {0};
    VEC_EACH_POINTER(path, paths) {
        const char *name = path + strlen(folder);
        VEC_PUSH(files, read_file(path, name + strspn(name, "/")));
    }
    VEC_PUSH(files, (struct embedded_file){0});
    return files.items;
}

/* What the parser would pass over in silence. */
static void check_layout(const struct embedded_file *file, table_section_list sections)
{
    const char *text = (const char *)file->start;
    const char *end = (const char *)file->end;
    const char *odd_byte = text + strcspn(text, "\r");
    if (odd_byte < end)
        check_fail(table_place(odd_byte), "the line holds a carriage return or a zero byte");
    if (sections.count)
        end = sections.items[0].start;
    for (const char *line = text; line < end; line += strcspn(line, "\n") + 1) {
        if (*line != '#' && *line != '\n') {
            check_fail(table_place(line), "no %%table or %%rows line says which table this is in");
            break;
        }
    }
}

/* Returns the names of the declared tables. */
static str_list check_sections(const struct embedded_file *files)
{
    table_section_list all = {0};
    str_list declared = {0};
    for (const struct embedded_file *file = files; file->name; file++) {
        table_section_list sections = table_sections(file);
        check_layout(file, sections);
        VEC_EACH(section, sections) {
            VEC_PUSH(all, *section);
            if (section->declares)
                str_list_add_once(&declared, section->name);
        }
    }
    VEC_EACH(section, all) {
        const char *line = str_slice(section->start, strcspn(section->start, "\n"));
        if (!str_list_has(declared, section->name))
            check_fail(table_place(section->start), "no %%table line declares `%s`", section->name);
        else if (section->declares && !pattern_matches("^%table [a-z0-9-]+ -- \\S", line))
            check_fail(table_place(section->start), "the line is not `%%table NAME -- meaning`");
    }
    return declared;
}

static void on_parse_problem(const char *place, const char *problem)
{
    check_fail(place, "%s", problem);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: cuwhy-datacheck FOLDER\n", stderr);
        return 2;
    }
    const struct embedded_file *files = read_folder(argv[1]);
    table_use_files(files, on_parse_problem);
    check_fields(check_sections(files));
    if (check_failure_count())
        return 1;
    /* Checks that run cuwhy's own code on the tables go here: it relies on valid fields. */
    check_examples();
    if (!check_failure_count())
        check_templates();
    return check_failure_count() ? 1 : 0;
}
