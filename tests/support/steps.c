/* A program that takes the steps that its arguments name. "RANK:STEP" is for that rank alone.
 * It is built with MPI when WITH_MPI is defined, and reaches the driver as a static runtime does.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static char *memory;
static int rank;

static void *driver_function(const char *name)
{
    static int (*look_up)(const char *, void **, int, long, void *);
    void *function = NULL;
    if (!look_up) {
        void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
        if (!driver)
            exit(35);
        look_up = dlsym(driver, "cuGetProcAddress_v2");
    }
    look_up(name, &function, 12000, 0, NULL);
    return function;
}

#define DRIVER(name, types, ...) ((int(*) types)driver_function(name))(__VA_ARGS__)

static void *use_gpu(void *number)
{
    void *context;
    if (DRIVER("cuInit", (unsigned), 0) != 0)
        return NULL;
    DRIVER("cuCtxGetDevice", (int *), &(int){0});
    DRIVER("cuDevicePrimaryCtxRetain", (void **, int), &context, *(int *)number);
    DRIVER("cuCtxSetCurrent", (void *), context);
    DRIVER("cuMemAlloc", (char **, size_t), &memory, 4096);
    DRIVER("cuStreamQuery", (void *), NULL);
    return NULL;
}

__attribute__((noinline)) static void compute(int seconds)
{
    for (time_t end = time(NULL) + seconds; time(NULL) < end;)
        continue;
}

static void pass_arguments(void)
{
    struct wide {
        long words[16];
    } wide = {{[0] = 100, [15] = 2000}};
    long sum = 0;
    DRIVER("cuManyArguments",
           (long, float, long, long, long, long, long, long, struct wide, long *), 1, 0.5F, 2, 3, 4,
           5, 6, 7, wide, &sum);
    printf("%ld\n", sum);
}

#ifdef WITH_MPI
static void take_mpi_step(const char *step, int number)
{
    static char host[1 << 20];
    if (!strcmp(step, "send"))
        MPI_Send(host, sizeof host, MPI_CHAR, number, 0, MPI_COMM_WORLD);
    else if (!strcmp(step, "send-gpu"))
        MPI_Send(memory, 64, MPI_CHAR, number, 0, MPI_COMM_WORLD);
    else if (!strcmp(step, "receive"))
        MPI_Recv(host, sizeof host, MPI_CHAR, number, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (!strcmp(step, "barrier"))
        MPI_Barrier(MPI_COMM_WORLD);
    else if (!strcmp(step, "abort"))
        MPI_Abort(MPI_COMM_WORLD, number);
    while (!strcmp(step, "chatter"))
        MPI_Sendrecv(host, 1, MPI_CHAR, number, 0, host + 1, 1, MPI_CHAR, number, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}
#endif

static void take_step(char *step)
{
    static char large[8192];
    char *value = strchr(step, '=');
    pthread_t thread;
    if (value)
        *value++ = '\0';
    int number = value ? (int)strtol(value, NULL, 10) : 0;
    if (!strcmp(step, "gpu"))
        use_gpu(&number);
    else if (!strcmp(step, "gpu-in-thread") && !pthread_create(&thread, NULL, use_gpu, &number))
        pthread_join(thread, NULL);
    else if (!strcmp(step, "arguments"))
        pass_arguments();
    else if (!strcmp(step, "open") && value && !dlopen(value, RTLD_NOW))
        fprintf(stderr, "%s\n", dlerror());
    else if (!strcmp(step, "try"))
        dlopen(value, RTLD_NOW);
    else if (!strcmp(step, "say") && value)
        puts(value), fflush(stdout);
    else if (!strcmp(step, "compute"))
        compute(number);
    else if (!strcmp(step, "sleep"))
        sleep((unsigned)number);
    else if (!strcmp(step, "exit"))
        exit(number);
    else if (!strcmp(step, "signal"))
        raise(number);
    while (!strcmp(step, "bad-copy") && number-- >= 0)
        DRIVER("cuMemcpyHtoD", (char *, void *, size_t), memory, large, sizeof large);
#ifdef WITH_MPI
    take_mpi_step(step, number);
#endif
}

int main(int argc, char **argv)
{
#ifdef WITH_MPI
    int size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    printf("rank %d of %d\n", rank, size);
    fflush(stdout);
#else
    const char *given = getenv("RANK");
    rank = given ? (int)strtol(given, NULL, 10) : 0;
#endif
    for (int i = 1; i < argc; i++) {
        char *step;
        long only = strtol(argv[i], &step, 10);
        if (step == argv[i] || only == rank)
            take_step(step + (step != argv[i]));
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
}
