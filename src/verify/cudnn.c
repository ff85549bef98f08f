/* cuDNN: a convolution in small integers, by an algorithm that only multiplies and adds. */
#include "verify/suites.h"

enum { NCHW = 0, FLOAT = 0, CROSS_CORRELATION = 1, IMPLICIT_PRECOMP_GEMM = 1 };
enum { IMAGES = 2, INPUTS = 16, OUTPUTS = 32, SIDE = 19, KERNEL = 3, RESULT = SIDE - KERNEL + 1 };

static float *random_floats(struct rig *rig, size_t count, long *device)
{
    enum { MOST = 50 };
    float *values = rig_host(rig, count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)random_integer(&rig->random, MOST);
    *device = rig_upload(rig, values, count * sizeof *values);
    return values;
}

static long describe_tensor(struct rig *rig, int channels, int side)
{
    long tensor = MAKE(rig, "cudnnCreateTensorDescriptor", 0);
    CALL(rig, "cudnnSetTensor4dDescriptor", tensor, NCHW, FLOAT, IMAGES, channels, side, side);
    return tensor;
}

static double convolve(const float *x, const float *w, int at)
{
    const float *corner = x + at / (OUTPUTS * RESULT * RESULT) * INPUTS * SIDE * SIDE +
                          at / RESULT % RESULT * SIDE + at % RESULT;
    const float *filter = w + at / (RESULT * RESULT) % OUTPUTS * INPUTS * KERNEL * KERNEL;
    double sum = 0;
    for (int i = 0; i < INPUTS * KERNEL * KERNEL; i++)
        sum +=
            filter[i] *
            corner[i / (KERNEL * KERNEL) * SIDE * SIDE + i / KERNEL % KERNEL * SIDE + i % KERNEL];
    return sum;
}

void suite_cudnn(struct rig *rig)
{
    enum { COUNT = IMAGES * OUTPUTS * RESULT * RESULT };
    rig_begin(rig, "a 3x3 convolution, FP32, exact");
    long device_x;
    long device_w;
    const float *x = random_floats(rig, IMAGES * INPUTS * SIDE * SIDE, &device_x);
    const float *w = random_floats(rig, OUTPUTS * INPUTS * KERNEL * KERNEL, &device_w);
    long y = rig_poisoned(rig, COUNT * sizeof *x);
    long handle = MAKE(rig, "cudnnCreate", 0);
    long from = describe_tensor(rig, INPUTS, SIDE);
    long to = describe_tensor(rig, OUTPUTS, RESULT);
    long filter = MAKE(rig, "cudnnCreateFilterDescriptor", 0);
    long convolution = MAKE(rig, "cudnnCreateConvolutionDescriptor", 0);
    size_t *work = rig_host(rig, sizeof *work);
    CALL(rig, "cudnnSetFilter4dDescriptor", filter, FLOAT, NCHW, OUTPUTS, INPUTS, KERNEL, KERNEL);
    CALL(rig, "cudnnSetConvolution2dDescriptor", convolution, 0, 0, 1, 1, 1, 1, CROSS_CORRELATION,
         FLOAT);
    CALL(rig, "cudnnGetConvolutionForwardWorkspaceSize", handle, from, filter, convolution, to,
         IMPLICIT_PRECOMP_GEMM, rig_at(rig, work));
    TEST(rig, "cudnnConvolutionForward", handle, rig_scalar(rig, &fp32, 1), from, device_x, filter,
         device_w, convolution, IMPLICIT_PRECOMP_GEMM, rig_device(rig, *work), (long)*work,
         rig_scalar(rig, &fp32, 0), to, y);
    const float *got = rig_download(rig, y, COUNT * sizeof *got);
    for (int i = 0; rig_ok(rig) && i < COUNT; i++)
        rig_expect(rig, got[i], convolve(x, w, i), 0);
    rig_end(rig);
}
