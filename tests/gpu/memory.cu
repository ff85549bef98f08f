// Runs out of memory in one way, or forks. No step holds more than 2 GiB.
#include <cstdio>
#include <cstring>
#include <sys/wait.h>
#include <unistd.h>

int main(int, char **argv)
{
    const size_t GIB = 1UL << 30;
    auto is = [&](const char *step) { return strcmp(argv[1], step) == 0; };
    void *first = nullptr, *second = nullptr;
    size_t pitch, available, total;
    if (is("fork-first") && fork())
        wait(nullptr);
    cudaMalloc(&first, 2 * GIB);
    cudaMemGetInfo(&available, &total);
    if (is("plain")) {
        cudaMalloc(&second, 1000 * GIB);
        cudaMemcpy(second, argv, sizeof *argv, cudaMemcpyHostToDevice);
    }
    if (is("pitch"))
        cudaMallocPitch(&second, &pitch, GIB, 1000);
    if (is("async"))
        cudaMallocAsync(&second, 1000 * GIB, nullptr);
    if (is("shared"))
        return cudaMalloc(&second, total - 3 * GIB) != cudaSuccess && sleep(1) == 0;
    if (is("hold")) {
        puts("held");
        fflush(stdout);
        getchar();
    }
    if (is("fork")) {
        if (!fork())
            _exit(printf("%d\n", cudaMalloc(&second, 4096)) < 0);
        wait(nullptr);
    }
}
