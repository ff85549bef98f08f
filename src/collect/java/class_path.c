/* A class path, as `java -cp` takes it. */
#include "base/path.h"
#include "base/pattern.h"
#include "collect/java/assembly.h"
#include "collect/java/java.h"

static str_list expand(struct survey *survey, const char *entry)
{
    const char *path = survey_absolute(survey, entry);
    str_list paths = str_equal(path_name(path), "*")
                         ? fs_glob_in(survey->base, path_folder(path), "*.[jJ][aA][rR]")
                     : fs_exists(survey->base, path) ? str_list_of(path)
                                                     : (str_list){0};
    if (fs_glob_in(survey->base, path, "*.jar").count)
        survey_add_gap(survey, str_format("the jars in %s", entry),
                       "Java takes only classes from a folder; write '%s' for its jars",
                       path_join(entry, "*"));
    if (!paths.count)
        survey_add_gap(survey, entry,
                       "this entry of the class path names nothing, and Java passes over it");
    return paths;
}

bool java_collect_class_path(struct survey *survey, str_list entries, const char *pom,
                             struct error *error)
{
    struct assembly assembly = assembly_start(java_start(survey));
    struct class_path *class_path = assembly.class_path;
    VEC_EACH_POINTER(entry, entries) {
        str_list paths = expand(survey, entry);
        VEC_EACH_POINTER(path, paths)
            assembly_add_jar(&assembly, jar_read(assembly.java, path));
    }
    if (!assembly.jars.count && class_path->damaged.count)
        return error_set(error, "%s: %s", path_name(class_path->damaged.items->path),
                         class_path->damaged.items->problem);
    if (!assembly.jars.count)
        return error_set(error, "none of its entries exists");
    assembly_add_contents(&assembly);
    const char *project =
        pattern_capture("^(.*)/target/(?:[^/]+/)?[^/]+$", assembly.jars.items[0]->path);
    if (!pom && project && fs_exists(survey->base, path_join(project, "pom.xml")))
        pom = path_join(project, "pom.xml");
    assembly_finish_built(&assembly, pom ? pom_read(&assembly.java->maven, pom, NULL) : NULL);
    return true;
}
