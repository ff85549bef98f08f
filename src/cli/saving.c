#include "cli/saving.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/path.h"
#include "base/progress.h"
#include "evidence/snapshot.h"
#include "facts/variables.h"
#include "fs/save.h"
#include "report/redact.h"

bool saving_is_to_folder(const char *path)
{
    return str_ends(path, "/") || fs_is_folder(fs_host(), path);
}

bool saving_can_write(const char *name, const char *working_folder)
{
    struct error error = {0};
    const char *path = name && !str_equal(name, "-") ? path_join(working_folder, name) : NULL;
    if (!path)
        return true;
    if (saving_is_to_folder(path) && !fs_make_folder(path, &error))
        errno = error.code;
    else if (access(fs_exists(fs_host(), path) ? path : path_folder(path), W_OK) == 0)
        return true;
    command_fail("cannot write %s: %m", name);
    return false;
}

static const char *file_name_for(const char *host, int rank)
{
    return str_format("%s%s.json", str_replace(host + (host[0] == '.'), "/", "_"),
                      rank == NO_RANK ? "" : str_format("-rank%d", rank));
}

enum exit_status saving_save(const struct options *options, const char *output,
                             const char *working_folder, const struct diagnosis *diagnosis,
                             int rank)
{
    struct evidence evidence = diagnosis->evidence;
    const char *host = str_or(evidence.host, "unknown");
    struct redaction *redaction =
        options->redacts ? session_style(options, stdout, VIEW_SUMMARY).redaction : NULL;
    if (redaction)
        redaction_add_evidence(redaction, &evidence);
    progress_clear();
    evidence.environment.inherited = variables_to_keep(evidence.environment.inherited);
    evidence.environment.given = variables_to_keep(evidence.environment.given);
    if (redaction) /* a rehearsal, in which it learns the names */
        snapshot_write(&evidence, redact, redaction);
    const char *text = snapshot_write(&evidence, redact, redaction);
    if (!output || str_equal(output, "-"))
        return fputs(text, stdout) >= 0 ? EXIT_CLEAN
                                        : command_fail("cannot write to standard output: %m");

    struct error error;
    const char *path = path_join(working_folder, output);
    if (saving_is_to_folder(path)) {
        if (!fs_make_folder(path, &error))
            return command_fail("cannot make %s: %s", output, error.message);
        path = path_join(path, file_name_for(redact(host, redaction), rank));
    }
    if (session_is_input(path, diagnosis))
        return command_fail("will not write over %s, which is being examined", path);
    return fs_save(path, text, &error) ? EXIT_CLEAN
                                       : command_fail("cannot write %s: %s", path, error.message);
}
