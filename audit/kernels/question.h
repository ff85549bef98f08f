/* What the audit module asks cuwhy about kernels. It connects to QUESTION_SOCKET in the folder of
 * records, sends a question and its parts, and waits for the answer. So cuwhy does all that needs
 * tables, libraries or floating point, and can take the stack of the thread that asks. */
#pragma once

#include <stdint.h>

#define QUESTION_SOCKET "questions"
/* A file that is there under `verify`. Without it, only a fault is worth a question. */
#define QUESTION_VERIFY_MARK "verify"
/* Files of one process. Its token follows the name. */
#define QUESTION_TALLY_FILE "tally-"
#define QUESTION_DUMP_FILE "dump-"
/* It stands for the kernels of a graph, where a name is due. */
#define QUESTION_GRAPH_NAME "(graph)"

enum question_kind {
    ASK_PLAN,       /* how to check this process; the part NAME is its program */
    ASK_CODE,       /* what a module's CODE has: the answer's text names its variables,
 then, after an empty name, its kernels that use the heap */
    ASK_KERNEL,     /* whether the kernel of this NAME may be replayed */
    ASK_DIFFERENCE, /* FIRST and OTHER results differ */
    ASK_OUTPUTS,    /* whether an OUTPUT really is not finite; if so, it comes again with inputs */
    ASK_NOT_FINITE,
    ASK_SLOW,       /* the wait for a launch has run out, and it may yet fault */
    ASK_FAULT,      /* a NAME for each kernel that may have caused it, the latest first */
    ASK_BAD_LAUNCH, /* the driver refused to launch the kernel of this NAME */
};

/* What became of a launch. The table `kernel-skips` has the words for each. */
enum check_outcome {
    CHECK_DONE,
    SKIP_OLD_DRIVER,
    SKIP_GRAPH,
    SKIP_COOPERATIVE,
    SKIP_PEERS,
    SKIP_BUSY,
    SKIP_SLOW,
    SKIP_HOST_MEMORY,
    SKIP_MANAGED_MEMORY,
    SKIP_SHARED_MEMORY,
    SKIP_UNKNOWN_MEMORY,
    SKIP_UNSAVED_MEMORY,
    SKIP_UNKNOWN_CODE,
    SKIP_HEAP,
    SKIP_SURFACES,
    SKIP_PRINTS,
    SKIP_NO_ROOM,
    SKIP_FAILED,
    SKIP_STUCK,
    OUTCOME_COUNT,
};

struct launch_shape {
    uint32_t grid[3], block[3], shared;
};

enum {
    FAULT_IN_LAUNCH = 1, /* the thread that asks is still in the launch of the first suspect */
    FAULT_IN_REPLAY = 2,
    FAULT_HAS_MORE = 4,      /* older launches are suspects too */
    FAULT_HAS_LINES = 8,     /* the first suspect has line information */
    OUTPUTS_HAVE_INPUTS = 1, /* some argument points to memory that has not changed */
};

struct question {
    uint32_t kind, thread;
    uint64_t token;           /* the process's, which its records have too */
    uint64_t launch;          /* of this kernel, from 1 */
    uint64_t differing_bytes; /* of the pieces that differ, of which the parts may be a sample */
    uint32_t kernel;          /* its number in the process */
    int32_t status;
    uint32_t flags, replay_count;
    struct launch_shape shape;
    uint32_t unused;
};

enum sent_kind {
    PART_END,
    PART_NAME,
    PART_CODE,      /* a cubin, PTX, or one entry of a fatbin */
    PART_ARGUMENTS, /* their bytes */
    PART_POINTERS,  /* struct pointer, by address */
    PART_FIRST,
    PART_OTHER,
    PART_BEFORE, /* what the next OUTPUT held before the launch */
    PART_OUTPUT,
    PART_INPUT,
};

/* The order is that of the kernel `scan` in device.ptx. */
enum float_type { FLOAT_HALF, FLOAT_BRAIN, FLOAT_SINGLE, FLOAT_DOUBLE, FLOAT_TYPE_COUNT };
enum special { SPECIAL_NAN, SPECIAL_PLUS, SPECIAL_MINUS, SPECIAL_COUNT };

struct part {
    uint32_t kind;
    int32_t pointer;  /* OUTPUT and INPUT: its place in POINTERS, or -1 */
    uint32_t type;    /* OUTPUT and INPUT: read as this float_type, the buffer has... */
    uint32_t special; /* ...this value, and the part is what lies around the first */
    uint64_t address, size;
    uint32_t is_marked; /* NAME: its launch is the one of ASK_SLOW; INPUT: it is an output too */
    uint32_t unused;
};

struct pointer {
    uint64_t address;
    uint32_t argument; /* from 0 */
    uint32_t is_whole; /* it is the argument, and not a member of it */
};

enum scanning { SCAN_ON, SCAN_PAUSED, SCAN_OVER };

enum {
    PLAN_SCANS = 1,
    PLAN_SYNCHRONIZES = 2,
    PLAN_DUMPS = 4,
    CODE_HAS_MANAGED = 1,
    CODE_HAS_LINES = 2,
    CODE_USES_HEAP = 4,     /* cuwhy says so if it cannot tell which kernels do */
    KERNEL_ENDS_PAUSE = 1,  /* of the scanning */
    KERNEL_PAUSES = 2,      /* this once */
    KERNEL_AVOIDS_HOST = 4, /* an address of plain host memory among its arguments is stale */
};

struct answer {
    uint64_t number; /* PLAN: the bytes for copies; CODE, KERNEL: a check_outcome; OUTPUTS: yes or
                        no; NOT_FINITE: how to go on scanning */
    uint32_t flags;
    uint32_t text_size; /* strings, each with its zero */
};

/* Without --sync, this many launches of a process are waited for. */
enum { SYNCHRONIZED_LAUNCHES = 10000, MOST_KERNELS = 16384 };

/* Mapped by the process, so that the counts outlive it however it ends. */
struct tally {
    uint64_t launches, checked_launches, skipped_launches;
    uint64_t graph_launches, unnamed_launches;
    struct kernel_tally {
        uint8_t is_checked, skip;
    } kernels[MOST_KERNELS];
};
