/* Puts a class path together: from its entries, from a POM, or from the JavaCPP cache. */
#include "base/arena.h"
#include "base/path.h"
#include "base/pattern.h"
#include "collect/java/jars.h"
#include "collect/java/java.h"
#include "facts/java.h"
#include "loader/system.h"

enum { MOST_MODULES = 500, SAME_RUN_SECONDS = 120 };

struct assembly {
    struct java *java;
    struct class_path *class_path;
    jar_list jars;
    struct map listed;
};

static struct java *start_java(struct survey *survey)
{
    struct java *java = ARENA_NEW(struct java);
    java->survey = survey;
    java->platform =
        table_find("java-platforms", "platform",
                   row_text(loader_system_read(survey->base, NULL).processor, "platform"));
    java->maven = maven_start(survey, row_text(java->platform, "javacpp"));
    return java;
}

static struct assembly start_assembly(struct java *java)
{
    struct assembly assembly = {java, ARENA_NEW(struct class_path)};
    assembly.class_path->platform = java->maven.platform;
    return assembly;
}

static void add_jar(struct assembly *assembly, struct jar *jar)
{
    if (map_get(&assembly->listed, jar->path))
        return;
    map_put(&assembly->listed, jar->path, jar);
    if (jar->problem)
        VEC_PUSH(assembly->class_path->damaged, (struct damaged_jar){jar->path, jar->problem});
    else
        VEC_PUSH(assembly->jars, jar);
}

/* With the jars that they hold or name. */
static void add_contents(struct assembly *assembly)
{
    VEC_EACH_POINTER(jar, assembly->jars) {
        VEC_EACH_POINTER(nested, jar->nested)
            add_jar(assembly, nested);
        VEC_EACH_POINTER(path, jar->class_path)
            if (fs_exists(assembly->java->survey->base, path) && !str_ends(path, "."))
                add_jar(assembly, jar_read(assembly->java, path));
        VEC_EACH(artifact, jar->artifacts)
            VEC_PUSH(assembly->class_path->artifacts, *artifact);
    }
}

static void finish(struct assembly *assembly, enum severity ceiling)
{
    struct survey *survey = assembly->java->survey;
    struct class_path *class_path = assembly->class_path;
    const char *home = survey_variable(survey, "HOME");
    class_path->jar_count = assembly->jars.count;
    if (home && class_path->source != JAVA_CACHE)
        class_path->cached_jars =
            fs_glob_in(survey->base, survey_absolute(survey, home), ".javacpp/cache/cuda-*.jar");
    VEC_EACH(artifact, class_path->artifacts) {
        const struct artifact *declared = artifact_find(class_path->declared, artifact->name,
                                                        artifact->classifier, artifact->version);
        if (!declared)
            declared = artifact_find(class_path->packed_declared, artifact->name,
                                     artifact->classifier, artifact->version);
        if (declared)
            artifact->chain = declared->chain;
        artifact->is_declared = declared;
    }
    VEC_PUSH(survey->evidence->class_paths, class_path);
    natives_load(assembly->java, assembly->jars, class_path, ceiling);
}

static bool holds_known_artifact(artifact_list artifacts)
{
    VEC_EACH(artifact, artifacts)
        if (java_kind(artifact))
            return true;
    return false;
}

/* A jar that Maven built holds its own POM, among those of all that was merged into it. */
static void read_packed_pom(struct assembly *assembly)
{
    struct class_path *class_path = assembly->class_path;
    struct maven *maven = &assembly->java->maven;
    VEC_EACH_POINTER(jar, assembly->jars)
        VEC_EACH_POINTER(packed, jar->own_poms) {
            bool is_named = str_starts(path_name(jar->path), packed->artifact.name);
            if (jar != assembly->jars.items[0] &&
                (class_path->packed_pom || assembly->jars.items[0]->own_poms.count))
                return;
            const struct pom *pom = pom_read(maven, packed->path, packed->entry);
            if (pom->problem)
                survey_add_gap(maven->survey, pom->path, "%s", pom->problem);
            artifact_list declared = pom->problem || (class_path->packed_pom && !is_named)
                                         ? (artifact_list){0}
                                         : maven_resolve(maven, pom, NULL);
            if (!holds_known_artifact(declared))
                continue;
            class_path->packed_pom = pom->path;
            class_path->packed_declared = declared;
            if (is_named)
                return;
        }
}

static void finish_built(struct assembly *assembly, const struct pom *pom)
{
    struct class_path *class_path = assembly->class_path;
    read_packed_pom(assembly);
    if (pom && pom->problem)
        survey_add_gap(assembly->java->survey, pom->path, "%s", pom->problem);
    if (pom && !pom->problem) {
        class_path->pom = pom->path;
        class_path->declared = maven_resolve(&assembly->java->maven, pom, NULL);
    } else {
        class_path->pom = class_path->packed_pom;
        class_path->declared = class_path->packed_declared;
    }
    if (holds_known_artifact(class_path->declared) && !holds_known_artifact(class_path->artifacts))
        survey_add_gap(assembly->java->survey, "its dependencies",
                       "they are declared but not packed with it; check its pom.xml, or give them "
                       "all with --classpath");
    finish(assembly, SEVERITY_QUIET);
}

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
    struct assembly assembly = start_assembly(start_java(survey));
    struct class_path *class_path = assembly.class_path;
    VEC_EACH_POINTER(entry, entries) {
        str_list paths = expand(survey, entry);
        VEC_EACH_POINTER(path, paths)
            add_jar(&assembly, jar_read(assembly.java, path));
    }
    if (!assembly.jars.count && class_path->damaged.count)
        return error_set(error, "%s: %s", path_name(class_path->damaged.items->path),
                         class_path->damaged.items->problem);
    if (!assembly.jars.count)
        return error_set(error, "none of its entries exists");
    add_contents(&assembly);
    const char *project =
        pattern_capture("^(.*)/target/(?:[^/]+/)?[^/]+$", assembly.jars.items[0]->path);
    if (!pom && project && fs_exists(survey->base, path_join(project, "pom.xml")))
        pom = path_join(project, "pom.xml");
    finish_built(&assembly, pom ? pom_read(&assembly.java->maven, pom, NULL) : NULL);
    return true;
}

static void collect_declared(struct java *java, const struct pom *pom)
{
    struct assembly assembly = start_assembly(java);
    struct class_path *class_path = assembly.class_path;
    class_path->source = JAVA_POM;
    class_path->pom = pom->path;
    class_path->declared = maven_resolve(&java->maven, pom, &class_path->is_partial);
    VEC_EACH(declared, class_path->declared) {
        if (!artifact_runs(declared))
            continue;
        struct artifact artifact = *declared;
        const char *path = artifact.version ? maven_path(&java->maven, &artifact, "jar") : NULL;
        if (path && fs_exists(java->survey->base, path)) {
            struct jar *jar = jar_read(java, path);
            artifact.path = jar->problem ? NULL : jar->path;
            add_jar(&assembly, jar);
        } else if (java_kind(&artifact) && str_starts(artifact.classifier, class_path->platform)) {
            survey_add_gap(java->survey, artifact_describe(&artifact),
                           "its jar is not in %s, so it is taken to be sound",
                           java->maven.repository);
        }
        VEC_PUSH(class_path->artifacts, artifact);
    }
    const char *classes = path_join(path_folder(pom->path), "target/classes");
    if (fs_is_folder(java->survey->base, classes))
        add_jar(&assembly, jar_read(java, classes));
    finish(&assembly, SEVERITY_QUIET);
}

/* The jars that the project has built with its dependencies inside. */
static void collect_built(struct java *java, const struct pom *pom)
{
    str_list paths = fs_glob_in(java->survey->base, path_folder(pom->path), "target/*.[jw]ar");
    VEC_EACH_POINTER(path, paths) {
        struct assembly assembly = start_assembly(java);
        add_jar(&assembly, jar_read(java, path));
        add_contents(&assembly);
        if (assembly.class_path->damaged.count ||
            holds_known_artifact(assembly.class_path->artifacts))
            finish_built(&assembly, pom);
    }
}

bool java_collect_pom(struct survey *survey, const char *path, struct error *error)
{
    struct java *java = start_java(survey);
    VEC(const struct pom *) poms = {0};
    VEC_PUSH(poms,
             pom_read(&java->maven, str_or(fs_resolve(survey->base, path, NULL), path), NULL));
    if (poms.items[0]->problem)
        return error_set(error, "%s", poms.items[0]->problem);
    VEC_EACH_POINTER(pom, poms) {
        map_put(&java->maven.reactor,
                artifact_describe(&(struct artifact){pom->self.group, pom->self.name}),
                (void *)pom);
        VEC_PUSH(survey->evidence->inputs, pom->path);
        xml_list modules = xml_children(pom->project, "modules");
        VEC_EACH_POINTER(module, modules) {
            const char *named =
                path_join(path_folder(pom->path), str_ends(module->text, ".xml")
                                                      ? module->text
                                                      : str_format("%s/pom.xml", module->text));
            const struct pom *its =
                pom_read(&java->maven, str_or(fs_resolve(survey->base, named, NULL), named), NULL);
            if (its->problem)
                survey_add_gap(survey, its->path, "%s", its->problem);
            else if (!str_list_has(survey->evidence->inputs, its->path) &&
                     poms.count < MOST_MODULES)
                VEC_PUSH(poms, its);
        }
    }
    VEC_EACH_POINTER(pom, poms) {
        if (xml_children(pom->project, "modules").count && poms.count > 1)
            continue;
        collect_declared(java, pom);
        collect_built(java, pom);
    }
    return true;
}

bool java_is_pom(struct fs *fs, const char *path)
{
    enum { HEAD = 8192 };
    struct bytes head = fs_read_all(fs, path, HEAD);
    return head.data && (str_equal(path_name(path), "pom.xml") || str_ends(path, ".pom") ||
                         pattern_capture_bytes(
                             "(?s)\\A(?:\\xef\\xbb\\xbf)?\\s*(?:<[?!].*?)?<project[\\s>]", head));
}

bool java_is_cache(struct fs *fs, const char *folder)
{
    return fs_glob_in(fs, folder, "*.jar/org").count || str_ends(folder, "/.javacpp/cache");
}

static time_t last_use(struct fs *fs, const char *folder)
{
    struct stat status = {0};
    fs_stat(fs, folder, &status, NULL);
    return status.st_mtime;
}

/* Versions pile up in the cache, and each uses only its own files. */
void java_collect_cache(struct survey *survey, const char *folder)
{
    struct java *java = start_java(survey);
    str_list folders = fs_glob_in(survey->base, folder, "*.jar");
    str_list versions = {0};
    time_t newest = 0;
    VEC_EACH_POINTER(path, folders) {
        struct artifact artifact = java_parse_file_name(path_name(path));
        if (!str_equal(artifact.name, "cuda") ||
            !str_equal(artifact.classifier, java->maven.platform))
            continue;
        VEC_PUSH(versions, artifact.version);
        newest = last_use(survey->base, path) > newest ? last_use(survey->base, path) : newest;
    }
    VEC_EACH_POINTER(version, versions) {
        struct assembly assembly = start_assembly(java);
        bool is_current = false;
        assembly.class_path->source = JAVA_CACHE;
        assembly.class_path->cached_jars = folders;
        VEC_EACH_POINTER(path, folders) {
            if (!str_starts(path_name(path), "cuda-") ||
                !str_equal(java_parse_file_name(path_name(path)).version, version))
                continue;
            add_jar(&assembly, jar_read(java, path));
            is_current |= last_use(survey->base, path) + SAME_RUN_SECONDS >= newest;
        }
        add_contents(&assembly);
        finish(&assembly, is_current ? SEVERITY_QUIET : SEVERITY_NOTE);
    }
    if (!versions.count)
        survey_add_gap(survey, folder, "it holds no glue of the CUDA preset for %s",
                       java->maven.platform);
}
