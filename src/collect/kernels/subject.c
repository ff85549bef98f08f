#include "collect/kernels/subject.h"

#include "base/arena.h"
#include "base/pattern.h"
#include "fs/fs.h"
#include "process/site.h"

/* A kernel that names its floats has no narrower ones. Libraries use one name for both of 16 bits.
 */
static void rule_out_types(struct watched_kernel *kernel)
{
    const bool *is_named = kernel->hints.is_named;
    if (is_named[FLOAT_HALF] || is_named[FLOAT_BRAIN] || kernel_has_role(&kernel->name, "casts"))
        return;
    kernel->hints.is_ruled_out[FLOAT_HALF] = kernel->hints.is_ruled_out[FLOAT_BRAIN] =
        is_named[FLOAT_SINGLE] || is_named[FLOAT_DOUBLE];
}

struct watched_kernel *subject_add_kernel(struct subject *subject, uint32_t number,
                                          const char *symbol)
{
    const struct table *types = table_get("value-types");
    struct watched_kernel *kernel = ARENA_NEW(struct watched_kernel);
    kernel->name = kernel_name_read(symbol);
    kernel->fills = kernel_has_role(&kernel->name, "fills");
    kernel->writes_infinity = kernel_has_role(&kernel->name, "writes-infinity");
    kernel->hints.names_its_types = kernel->name.parameters.count;
    const char *typed = kernel->name.typed;
    for (size_t i = 0; i < VALUE_TYPE_COUNT; i++) {
        kernel->hints.is_named[i] = pattern_matches(row_text(&types->rows[i], "named"), typed);
        kernel->hints.names_its_types |= kernel->hints.is_named[i];
    }
    rule_out_types(kernel);
    for (size_t i = 0; i < kernel->name.parameters.count; i++) {
        const struct row *row = kernel_declared_type(&kernel->name, i);
        VEC_PUSH(kernel->declared, row ? value_type_at((size_t)(row - types->rows)) : NULL);
    }
    while (number < MOST_KERNELS && subject->kernels.count <= number)
        VEC_PUSH(subject->kernels, NULL);
    if (number < MOST_KERNELS)
        subject->kernels.items[number] = kernel;
    return kernel;
}

struct watched_kernel *subject_kernel(const struct subject *subject, const struct asked *asked)
{
    if (asked->question.kernel >= subject->kernels.count)
        return NULL;
    return subject->kernels.items[asked->question.kernel];
}

struct type_hints subject_hints(const struct watched_kernel *kernel, const struct asked *asked,
                                ptrdiff_t pointer)
{
    struct type_hints hints = kernel->hints;
    struct pointer found = asked_pointer(asked, (size_t)pointer);
    if (found.is_whole && found.argument < kernel->declared.count)
        hints.declared = kernel->declared.items[found.argument];
    return hints;
}

static const char *describe_sizes(const uint32_t sizes[3])
{
    if (sizes[2] != 1)
        return str_format("%ux%ux%u", sizes[0], sizes[1], sizes[2]);
    if (sizes[1] != 1)
        return str_format("%ux%u", sizes[0], sizes[1]);
    return str_format("%u", sizes[0]);
}

/* A process in a namespace of its own numbers its threads otherwise. */
static pid_t thread_of(const struct asked *asked)
{
    const char *folder = str_format("/proc/%d/task", asked->pid);
    str_list ids = fs_list(fs_host(), folder);
    VEC_EACH_POINTER(id, ids) {
        const char *status = fs_read_text(fs_host(), str_format("%s/%s/status", folder, id));
        const char *own = pattern_capture("(?m)^NSpid:.*\\s(\\d+)$", status);
        if (str_equal(own, id))
            break;
        if (own && (uint32_t)str_number(own) == asked->question.thread)
            return str_number(id);
    }
    return (pid_t)asked->question.thread;
}

struct incident subject_incident(enum incident_kind kind, const struct kernel_name *name,
                                 const struct asked *asked)
{
    const struct question *question = &asked->question;
    return (struct incident){kind,
                             name->brief,
                             name->symbol,
                             site_take(asked->pid, thread_of(asked)),
                             question->launch,
                             describe_sizes(question->shape.grid),
                             describe_sizes(question->shape.block),
                             question->shape.shared};
}

void subject_set_buffer(struct incident *incident, const struct asked *asked, ptrdiff_t pointer,
                        struct typing typing)
{
    if (pointer >= 0)
        incident->argument = asked_pointer(asked, (size_t)pointer).argument + 1;
    incident->type = typing.type->name;
    incident->type_source = typing.source;
}
