// Sound programs. In each, a launch too many or a wait too early changes what is printed.
#include "cases.cuh"
#include <atomic>
#include <chrono>
#include <cooperative_groups.h>
#include <thread>

using namespace std::chrono_literals;

__global__ void advance(float *values)
{
    values[place()] = values[place()] * 1.001f + 1;
}

void in_place()
{
    float *values = numbers<float>();
    for (int i = 0; i < 300; i++)
        advance<<<BLOCKS, THREADS>>>(values);
    print_bits(values);
}

__global__ void count_atomically(unsigned *bins)
{
    atomicAdd(&bins[scramble(place()) % 1024], 1);
    atomicMax(&bins[1024], scramble(place()));
}

void integer_atomics()
{
    unsigned *bins = zeros<unsigned>(1025);
    for (int i = 0; i < 5; i++)
        count_atomically<<<BLOCKS, THREADS>>>(bins);
    print_bits(bins, 1025);
}

__device__ int launches;

__global__ void count_launch(int *seen)
{
    *seen = ++launches;
}

void device_counter()
{
    int *seen = zeros<int>(100);
    for (int i = 0; i < 100; i++)
        count_launch<<<1, 1>>>(seen + i);
    print_bits(seen, 100);
}

__global__ void say(int *number)
{
    printf("line %d\n", ++*number);
}

void device_printf()
{
    int *number = zeros<int>(1);
    for (int i = 0; i < 5; i++)
        say<<<1, 1>>>(number);
    print_bits(number, 1);
}

__global__ void take_block(int **block, int value)
{
    *block = (int *)malloc(4 << 20);
    if (*block)
        **block = value;
}

__global__ void return_block(int **block, int *value)
{
    *value = *block ? **block : -1;
    free(*block);
}

void device_malloc()
{
    // Room for the four blocks, but not for those that replays would leak.
    check(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
    int **blocks = upload(std::vector<int *>(4)), *values = zeros<int>(4);
    for (int i = 0; i < 4; i++)
        take_block<<<1, 1>>>(blocks + i, i + 1);
    for (int i = 0; i < 4; i++)
        return_block<<<1, 1>>>(blocks + i, values + i);
    print_bits(values, 4);
}

struct Node {
    Node *next;
    float *values;
};

__global__ void walk_list(const Node *node)
{
    for (; node; node = node->next)
        node->values[place()] += 1;
}

void linked_list()
{
    std::vector<float *> arrays;
    Node *head = nullptr;
    for (int i = 0; i < 6; i++) {
        arrays.push_back(numbers<float>());
        head = upload<Node>({{head, arrays.back()}});
    }
    for (int i = 0; i < 3; i++)
        walk_list<<<BLOCKS, THREADS>>>(head);
    for (float *values : arrays)
        print_bits(values);
}

__constant__ float *field;

__global__ void advance_field(float *copy)
{
    copy[place()] = field[place()] += 1;
}

void pointer_in_constant()
{
    float *values = numbers<float>(), *copy = zeros<float>();
    check(cudaMemcpyToSymbol(field, &values, sizeof values));
    for (int i = 0; i < 3; i++)
        advance_field<<<BLOCKS, THREADS>>>(copy);
    print_bits(copy);
}

__global__ void advance_from_one(float *values, float *copy)
{
    copy[place()] = values[place() + 1] += 1;
}

// As in code that was ported from Fortran, the argument points outside its allocation.
void one_based_array()
{
    float *values = numbers<float>(), *copy = zeros<float>();
    for (int i = 0; i < 3; i++)
        advance_from_one<<<BLOCKS, THREADS>>>(values - 1, copy);
    print_bits(copy);
}

cudaStream_t new_stream()
{
    cudaStream_t stream;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

// It gives up after some 20 seconds, and the result then shows that.
__global__ void wait_for_flag(const volatile int *flag, int *seen)
{
    long long start = clock64();
    while (!*flag && clock64() - start < 35'000'000'000) {
    }
    *seen = *flag;
}

void waits_for_host()
{
    int *flag, *seen = zeros<int>(1);
    check(cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped));
    *flag = 0;
    wait_for_flag<<<1, 1, 0, new_stream()>>>(flag, seen);
    std::this_thread::sleep_for(20ms);
    *(volatile int *)flag = 7;
    print_bits(seen, 1);
}

__global__ void set_flag(volatile int *flag)
{
    *flag = 7;
}

void waits_for_later_kernel()
{
    int *flag = zeros<int>(1), *seen = zeros<int>(1);
    cudaStream_t first = new_stream(), second = new_stream();
    // Loading a kernel at its launch would wait for the one that spins.
    cudaFuncAttributes attributes;
    check(cudaFuncGetAttributes(&attributes, set_flag));
    wait_for_flag<<<1, 1, 0, first>>>(flag, seen);
    set_flag<<<1, 1, 0, second>>>(flag);
    print_bits(seen, 1);
}

std::atomic<bool> is_open, was_opened;

void wait_at_gate(void *)
{
    for (int i = 0; i < 2000 && !is_open; i++)
        std::this_thread::sleep_for(10ms);
    was_opened = is_open.load();
}

void behind_host_function()
{
    float *values = numbers<float>();
    cudaStream_t stream = new_stream();
    cudaFuncAttributes attributes;
    check(cudaFuncGetAttributes(&attributes, advance));
    check(cudaLaunchHostFunc(stream, wait_at_gate, nullptr));
    advance<<<BLOCKS, THREADS, 0, stream>>>(values);
    is_open = true;
    print_bits(values);
    printf("opened in time: %d\n", was_opened.load());
}

__global__ void rotate_grid(float *values)
{
    float next = values[(place() + THREADS) % (gridDim.x * THREADS)];
    cooperative_groups::this_grid().sync();
    values[place()] = next + 1;
}

void cooperative()
{
    float *values = numbers<float>();
    void *arguments[] = {&values};
    for (int i = 0; i < 3; i++)
        check(cudaLaunchCooperativeKernel((void *)rotate_grid, 16, THREADS, arguments));
    print_bits(values);
}

__global__ void brighten(cudaSurfaceObject_t image, float *copy)
{
    int x = threadIdx.x * sizeof(float), y = blockIdx.x;
    float value = surf2Dread<float>(image, x, y) + 1;
    surf2Dwrite(value, image, x, y);
    copy[place()] = value;
}

void surface_write()
{
    constexpr size_t row = THREADS * sizeof(float);
    float *copy = numbers<float>();
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaArray_t array;
    check(cudaMallocArray(&array, &format, THREADS, BLOCKS, cudaArraySurfaceLoadStore));
    check(cudaMemcpy2DToArray(array, 0, 0, copy, row, row, BLOCKS, cudaMemcpyDeviceToDevice));
    cudaResourceDesc resource = {};
    resource.resType = cudaResourceTypeArray;
    resource.res.array.array = array;
    cudaSurfaceObject_t image;
    check(cudaCreateSurfaceObject(&image, &resource));
    for (int i = 0; i < 3; i++)
        brighten<<<BLOCKS, THREADS>>>(image, copy);
    print_bits(copy);
}

void advance_with_host(float *values)
{
    memcpy(values, host_numbers<float>().data(), N * sizeof *values);
    for (int i = 0; i < 3; i++) {
        advance<<<BLOCKS, THREADS>>>(values);
        finish();
        values[i] += values[N - 1];
    }
    print_bits(values);
}

void managed_memory()
{
    float *values;
    check(cudaMallocManaged(&values, N * sizeof *values));
    advance_with_host(values);
}

void mapped_memory()
{
    float *values;
    check(cudaHostAlloc(&values, N * sizeof *values, cudaHostAllocMapped));
    advance_with_host(values);
}

// The parts lie in one allocation: to restore all of it would undo the work of the others.
constexpr int PARTS = 4;

void several_streams()
{
    float *values = numbers<float>();
    cudaStream_t streams[PARTS];
    for (cudaStream_t &stream : streams)
        stream = new_stream();
    for (int i = 0; i < 400; i++)
        advance<<<BLOCKS / PARTS, THREADS, 0, streams[i % PARTS]>>>(values + i % PARTS * N / PARTS);
    print_bits(values);
}

void advance_and_copy(float *part)
{
    cudaStream_t stream = new_stream();
    // Each new grid is a first launch, and the copies go on meanwhile in the other threads.
    for (int blocks = 1; blocks <= 64; blocks++) {
        advance<<<blocks, THREADS, 0, stream>>>(part);
        check(cudaGetLastError());
        check(cudaMemcpyAsync(part + (64 + blocks) * THREADS, part, THREADS * sizeof *part,
                              cudaMemcpyDeviceToDevice, stream));
    }
    check(cudaStreamSynchronize(stream));
}

void several_threads()
{
    float *values = numbers<float>();
    std::vector<std::thread> threads;
    for (int i = 0; i < PARTS; i++)
        threads.emplace_back(advance_and_copy, values + i * N / PARTS);
    for (std::thread &thread : threads)
        thread.join();
    print_bits(values);
}

void captured_graph()
{
    float *values = numbers<float>(), *others = numbers<float>();
    cudaStream_t stream = new_stream(), outside = new_stream();
    cudaGraph_t graph;
    cudaGraphExec_t program;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    advance<<<BLOCKS, THREADS, 0, stream>>>(values);
    // This one really runs, but to wait for the device here would end the capture.
    advance<<<BLOCKS / 2, THREADS, 0, outside>>>(others);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&program, graph, 0));
    for (int i = 0; i < 5; i++)
        check(cudaGraphLaunch(program, stream));
    advance<<<BLOCKS / 4, THREADS, 0, stream>>>(values);
    print_bits(values);
    print_bits(others);
}

void stream_ordered_memory()
{
    float *values = numbers<float>(), *scratch;
    cudaStream_t stream = new_stream();
    for (int i = 0; i < 5; i++) {
        check(cudaMallocAsync(&scratch, N * sizeof *values, stream));
        check(cudaMemcpyAsync(scratch, values, N * sizeof *values, cudaMemcpyDefault, stream));
        advance<<<BLOCKS, THREADS, 0, stream>>>(scratch);
        check(cudaMemcpyAsync(values, scratch, N * sizeof *values, cudaMemcpyDefault, stream));
        check(cudaFreeAsync(scratch, stream));
    }
    print_bits(values);
}

void device_reset()
{
    in_place();
    check(cudaDeviceReset());
    integer_atomics();
}

int main(int argc, char **argv)
{
    return run_case(argc, argv,
                    {CASE(in_place),
                     CASE(integer_atomics),
                     CASE(device_counter),
                     CASE(device_printf),
                     CASE(device_malloc),
                     CASE(linked_list),
                     CASE(pointer_in_constant),
                     CASE(one_based_array),
                     CASE(waits_for_host),
                     CASE(waits_for_later_kernel),
                     CASE(behind_host_function),
                     CASE(cooperative),
                     CASE(surface_write),
                     CASE(managed_memory),
                     CASE(mapped_memory),
                     CASE(several_streams),
                     CASE(several_threads),
                     CASE(captured_graph),
                     CASE(stream_ordered_memory),
                     CASE(device_reset)});
}
