#include "collect/trace/records.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "audit/record.h"
#include "base/arena.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/path.h"
#include "base/pattern.h"
#include "collect/trace/failures.h"
#include "fs/fs.h"
#include "fs/save.h"

struct reaping {
    const char *place;
    int pid, status;
    long time;
};

struct reader {
    record_list records;
    struct map starters; /* by owner */
    VEC(struct reaping) reapings;
    /* Of the file that is being read. */
    const char *place;
    int pid;
    struct record *record;
    struct driver_log log;
};

struct line {
    const char **values;
    long time;
    int thread;
};

bool records_next_line(char **rest, const char *fields[LINE_MOST_FIELDS])
{
    char *line = strsep(rest, RECORD_LINE_END);
    for (size_t i = 0; i < LINE_MOST_FIELDS; i++)
        fields[i] = str_or(strsep(&line, RECORD_FIELD_END), "");
    return *rest != NULL;
}

const char *records_own_place(void)
{
    static const char *place;
    if (!place)
        place = str_format(
            "%" PRIu64, record_place(str_or(fs_read_text(fs_host(), RECORD_BOOT_FILE), ""),
                                     str_or(fs_link_target(fs_host(), RECORD_NAMESPACE_LINK), "")));
    return place;
}

void records_prepare(const char *folder)
{
    /* One that cannot be made says just what it should. */
    fs_save_bytes(path_join(folder, RECORD_WITHIN_LIMITS), bytes_of(""), false, NULL);
    fs_save_bytes(path_join(folder, RECORD_ALL_WRITTEN), bytes_of(""), false, NULL);
}

struct record_losses records_losses(const char *folder)
{
    return (struct record_losses){!fs_exists(fs_host(), path_join(folder, RECORD_ALL_WRITTEN)),
                                  !fs_exists(fs_host(), path_join(folder, RECORD_WITHIN_LIMITS))};
}

static void take_start(struct reader *reader, struct line line)
{
    struct record *record = reader->record;
    record->process->program = path_tidy(path_join("/", line.values[0]));
    record->process->parent = str_number(line.values[1]);
    record->folder = path_tidy(path_join("/", line.values[2]));
    record->process->host = line.values[3];
    map_put(&reader->starters, record->owner, record);
}

static void take_setting(struct reader *reader, struct line line)
{
    VEC_PUSH(reader->record->settings, line.values[0]);
}

static void take_main(struct reader *reader, struct line line)
{
    (void)line;
    reader->record->reached_main = true;
}

static void take_driver(struct reader *reader, struct line line)
{
    reader->record->driver_time = line.time;
}

static void take_load(struct reader *reader, struct line line)
{
    VEC_PUSH(reader->record->loads, (struct load_event){line.values[0], line.values[1],
                                                        *line.values[2] ? line.values[2] : NULL,
                                                        str_number(line.values[3])});
    if (str_starts(path_name(line.values[1]), "libcuda.so"))
        reader->record->process->sought_driver_time = line.time;
}

static void take_drop(struct reader *reader, struct line line)
{
    VEC_EACH(load, reader->record->loads)
        load->was_dropped |= str_equal(load->path, line.values[0]);
}

static void take_execute(struct reader *reader, struct line line)
{
    reader->record->execution = line.values[0];
    reader->record->execution_time = line.time;
    reader->record->is_spawn = str_contains(line.values[1], "spawn");
}

static void take_untraced(struct reader *reader, struct line line)
{
    reader->record->process->untraced = str_format(
        "%s needs more static TLS than glibc leaves under auditing", path_name(line.values[0]));
}

static void take_cramped(struct reader *reader, struct line line)
{
    VEC_PUSH(reader->record->process->cramped, line.values[0]);
}

static void take_terminal(struct reader *reader, struct line line)
{
    (void)line;
    reader->record->took_terminal = true;
}

static void take_reap(struct reader *reader, struct line line)
{
    VEC_PUSH(reader->reapings, (struct reaping){reader->place, str_number(line.values[0]),
                                                str_number(line.values[1]), line.time});
}

static void take_fail(struct reader *reader, struct line line)
{
    struct failed_call call = {line.values[0],
                               (int)strtol(line.values[1], NULL, 10),
                               path_name(line.values[2]),
                               .thread = line.thread,
                               .time = line.time,
                               .times = (unsigned)str_number(line.values[3])};
    failures_add(&reader->log, reader->record->process, call);
    if (!reader->record->unready.name && failures_is_unready(&call))
        reader->record->unready = call;
}

static void take_say(struct reader *reader, struct line line)
{
    failures_add_message(&reader->log, reader->record->process, line.values[0], line.thread,
                         line.time);
}

static void take_gpu(struct reader *reader, struct line line)
{
    VEC_PUSH(reader->record->process->gpus,
             (struct gpu_use){line.thread, str_number(line.values[0]),
                              *line.values[1] ? str_format("GPU-%s", line.values[1]) : NULL});
}

static void take_join(struct reader *reader, struct line line)
{
    reader->record->process->has_joined = true;
    if (*line.values[0])
        reader->record->process->joined_gpu = str_format("GPU-%s", line.values[0]);
}

static void take_buffer(struct reader *reader, struct line line)
{
    reader->record->process->gpu_buffer_call = line.values[0];
}

static void take_kernels(struct reader *reader, struct line line)
{
    reader->record->kernel_token = line.values[0];
}

static void take_phase(struct traced_process *process, struct line line, enum mpi_phase phase)
{
    if (phase <= process->phase)
        return;
    if (phase != MPI_FINISHED)
        process->phase_time = line.time;
    process->phase = phase;
    process->abort_code = (int)strtol(line.values[1], NULL, 10);
}

static void take_enter(struct reader *reader, struct line line)
{
    enum mpi_phase phase = MPI_STARTING;
    if (str_equal(line.values[0], "MPI_Abort"))
        phase = MPI_ABORTED;
    else if (str_equal(line.values[0], "MPI_Finalize"))
        phase = MPI_FINISHING;
    take_phase(reader->record->process, line, phase);
}

static void take_leave(struct reader *reader, struct line line)
{
    take_phase(reader->record->process, line,
               str_equal(line.values[0], "MPI_Finalize") ? MPI_FINISHED : MPI_STARTED);
}

static void take_world(struct reader *reader, struct line line)
{
    struct traced_process *process = reader->record->process;
    if (str_ends(line.values[0], "_rank"))
        process->mpi_rank = str_number(line.values[1]);
    else
        process->mpi_rank_count = str_number(line.values[1]);
}

static void begin_record(struct reader *reader, const char *owner, long time)
{
    struct record *record = ARENA_NEW(struct record);
    *record = (struct record){ARENA_NEW(struct traced_process), reader->place, owner, .time = time};
    *record->process = (struct traced_process){reader->pid, .rank = NO_RANK, .mpi_rank = NO_RANK};
    record->is_first = !reader->record;
    if (reader->record)
        reader->record->was_replaced = true;
    reader->record = record;
    VEC_PUSH(reader->records, record);
}

static void read_progress(struct traced_process *process, const char *path)
{
    struct progress progress;
    struct bytes bytes = fs_read_all(fs_host(), path, sizeof progress);
    if (bytes.size != sizeof progress)
        return;
    memcpy(&progress, bytes.data, sizeof progress);
    if (progress.depth)
        process->mpi_call = str_slice(progress.call, strnlen(progress.call, sizeof progress.call));
    if (progress.seen_at && progress.seen_calls == progress.calls)
        process->still_ms = clock_ms() - (long)progress.seen_at;
}

static void read_shortage(struct record *record, const char *path)
{
    enum { CALL = LINE_VALUES, SINCE, GPU, UUID, ASKED, FREE, TOTAL, HELD, GOT, HAS_LAUNCHED };
    char *rest = (char *)fs_read_text(fs_host(), path);
    const char *fields[LINE_MOST_FIELDS];
    long numbers[LINE_MOST_FIELDS];
    if (!records_next_line(&rest, fields) || !str_equal(fields[LINE_OWNER], record->owner))
        return;
    for (size_t i = 0; i < LINE_MOST_FIELDS; i++)
        numbers[i] = strtol(fields[i], NULL, 10);
    record->process->shortage = ARENA_NEW(struct shortage);
    *record->process->shortage = (struct shortage){
        fields[CALL],      numbers[SINCE],
        (int)numbers[GPU], *fields[UUID] ? str_format("GPU-%s", fields[UUID]) : NULL,
        numbers[ASKED],    numbers[FREE],
        numbers[TOTAL],    numbers[HELD],
        numbers[GOT],      numbers[HAS_LAUNCHED]};
}

static void read_file(struct reader *reader, const char *path)
{
    static const struct {
        const char *kind;
        void (*take)(struct reader *reader, struct line line);
    } kinds[] = {
        {"ask", take_load},        {"load", take_load},         {"setting", take_setting},
        {"start", take_start},     {"main", take_main},         {"drop", take_drop},
        {"execute", take_execute}, {"untraced", take_untraced}, {"reap", take_reap},
        {"cramped", take_cramped}, {"terminal", take_terminal}, {"fail", take_fail},
        {"say", take_say},         {"driver", take_driver},     {"gpu", take_gpu},
        {"join", take_join},       {"buffer", take_buffer},     {"enter", take_enter},
        {"leave", take_leave},     {"world", take_world},       {"kernels", take_kernels},
    };
    const char *pid = pattern_capture("^\\d+-(\\d+)(?:-\\d+)?$", path_name(path));
    char *rest = pid ? (char *)fs_read_all(fs_host(), path, RECORDS_LARGEST).data : NULL;
    reader->place = pattern_capture("^\\d+", path_name(path));
    reader->pid = str_number(pid);
    reader->record = NULL;
    reader->log = (struct driver_log){0};
    size_t first = reader->records.count;
    for (const char *fields[LINE_MOST_FIELDS]; records_next_line(&rest, fields);) {
        struct line line = {fields + LINE_VALUES, strtol(fields[LINE_TIME], NULL, 10),
                            str_number(fields[LINE_THREAD])};
        if (!reader->record || !str_equal(reader->record->owner, fields[LINE_OWNER]))
            begin_record(reader, fields[LINE_OWNER], line.time);
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            if (str_equal(kinds[i].kind, fields[LINE_KIND]))
                kinds[i].take(reader, line);
    }
    for (size_t i = first; i < reader->records.count; i++)
        if (reader->records.items[i]->process->failures.count)
            read_shortage(reader->records.items[i], str_format("%s" RECORD_MEMORY_SUFFIX, path));
    if (reader->record && reader->record->process->phase)
        read_progress(reader->record->process, str_format("%s" RECORD_PROGRESS_SUFFIX, path));
}

/* A fork that had to start the driver itself would have a line of its own for that. */
static bool has_inherited_driver(record_list all, const struct record *record)
{
    if (!record->unready.name || record->driver_time)
        return false;
    VEC_EACH_POINTER(other, all)
        if (str_equal(other->owner, record->owner) && other->driver_time &&
            other->driver_time < record->time)
            return true;
    return false;
}

/* A fork has its parent's program, settings and libraries. */
static void inherit(struct record *record, const struct record *parent)
{
    __typeof__(record->loads) own = record->loads;
    record->forked_from = parent;
    record->process->program = parent->process->program;
    record->process->host = parent->process->host;
    record->process->parent = parent->process->pid;
    record->folder = parent->folder;
    record->settings = parent->settings;
    record->reached_main = true;
    if (!own.count && !record->driver_time && !record->process->phase &&
        !record->process->failures.count)
        return;
    record->loads = (__typeof__(own)){0};
    VEC_EACH(load, parent->loads)
        VEC_PUSH(record->loads, *load);
    VEC_EACH(load, own)
        VEC_PUSH(record->loads, *load);
}

static void apply_reaping(const struct reader *reader, const struct reaping *reaping)
{
    struct record *latest = NULL;
    VEC_EACH_POINTER(record, reader->records)
        if (record->process->pid == reaping->pid && str_equal(record->place, reaping->place) &&
            record->time <= reaping->time)
            latest = record;
    if (!latest)
        return;
    if (WIFSIGNALED(reaping->status)) {
        latest->process->ending = ENDING_SIGNAL;
        latest->process->code = WTERMSIG(reaping->status);
    } else {
        latest->process->ending = ENDING_EXIT;
        latest->process->code = WEXITSTATUS(reaping->status);
    }
    latest->process->end_time = reaping->time;
}

static int compare_starts(const void *left, const void *right)
{
    const struct record *a = *(struct record *const *)left;
    const struct record *b = *(struct record *const *)right;
    return (a->time > b->time) - (a->time < b->time);
}

record_list records_read(const char *folder)
{
    struct reader reader = {0};
    const str_list paths[] = {fs_glob_in(fs_host(), folder, RECORDS_ENDED "/*"),
                              fs_glob_in(fs_host(), folder, "[0-9]*")};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        VEC_EACH_POINTER(path, paths[i])
            read_file(&reader, path);
    record_list all = reader.records;
    if (all.count)
        qsort(all.items, all.count, sizeof(struct record *), compare_starts);
    reader.records = (record_list){0};
    VEC_EACH_POINTER(record, all) {
        const struct record *starter = map_get(&reader.starters, record->owner);
        if (has_inherited_driver(all, record))
            failures_blame_fork(record->process, record->unready);
        if (starter && starter != record)
            inherit(record, starter);
        if (starter)
            VEC_PUSH(reader.records, record);
    }
    VEC_EACH(reaping, reader.reapings)
        apply_reaping(&reader, reaping);
    return reader.records;
}
