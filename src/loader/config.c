#include "loader/config.h"

#include "base/path.h"

str_list loader_config_lines(struct fs *fs, const char *file)
{
    str_list lines = str_words(fs_read_text(fs, file), "\n");
    VEC_EACH(line, lines)
        *line = str_trim(str_slice(*line, strcspn(*line, "#")));
    return lines;
}

str_list loader_config_folders(struct fs *fs, const char *config_file)
{
    enum { MOST_FILES = 1024 };
    str_list folders = {0};
    str_list files = str_list_of(config_file);
    VEC_EACH_POINTER(file, files) {
        str_list lines = loader_config_lines(fs, file);
        VEC_EACH_POINTER(text, lines) {
            if (text[0] == '/')
                str_list_add_once(&folders, path_tidy(text));
            if (!str_starts(text, "include") || files.count > MOST_FILES)
                continue;
            str_list included =
                fs_glob(fs, path_join(path_folder(file), str_trim(text + strlen("include"))));
            VEC_EACH_POINTER(path, included)
                if (files.count <= MOST_FILES)
                    str_list_add_once(&files, path);
        }
    }
    return folders;
}
