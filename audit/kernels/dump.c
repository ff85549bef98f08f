#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>

#include "kernels.h"

enum { WRITING_US = 180000000, PAUSE_NS = 20000000 };

static char path[LONGEST_PATH];

void dump_start(void)
{
    /* CUcoredumpSettings, and the flags that leave out all memory and let the program go on. */
    enum { ON_EXCEPTION = 1, FILE_NAME = 5, FLAGS = 7, CODE_ONLY = 0x3f };
    const unsigned flags = CODE_ONLY;
    const bool is_on = true;
    ask_path(path, sizeof path, QUESTION_DUMP_FILE);
    size_t sizes[] = {sizeof flags, text_length(path) + 1, sizeof is_on};
    plan.dumps = plan.dumps &&
                 !DRIVER(cuCoredumpSetAttributeGlobal, FLAGS, W(&flags), W(&sizes[0])) &&
                 !DRIVER(cuCoredumpSetAttributeGlobal, FILE_NAME, W(path), W(&sizes[1])) &&
                 !DRIVER(cuCoredumpSetAttributeGlobal, ON_EXCEPTION, W(&is_on), W(&sizes[2]));
}

int dump_settle(int status, word context, word stream)
{
    if (!plan.dumps)
        return status;
    /* A kernel whose last act was a wild store seems to end well, but the next one has to wait. */
    const struct workspace *workspace = workspace_of(context);
    if (!status && workspace)
        status = workspace_run(workspace, KERNEL_FENCE, 1, stream);
    if (SYSTEM(SYS_faccessat, AT_FDCWD, path, 0) != 0)
        return status;
    for (long start = time_us();
         (!status || status == CUDA_NOT_READY) && time_us() - start < WRITING_US;) {
        SYSTEM(SYS_nanosleep, &((struct timespec){0, PAUSE_NS})); /* the writer needs the driver */
        status = DRIVER(cuStreamQuery, stream);
    }
    return status;
}
