/* A matrix product on the CPU that is quick for the inputs of verify, whose rows and columns
 * repeat. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { R_32F = 0, R_64F = 1, R_16F = 2, R_16BF = 14 };

static inline double load(const void *array, int type, long at)
{
    if (type == R_64F || type == R_32F)
        return type == R_64F ? ((const double *)array)[at] : ((const float *)array)[at];
    uint32_t bits = ((const uint16_t *)array)[at];
    bits = type == R_16F ? (bits & 0x8000) << 16 | (bits & 0x7fff) << 13 : bits << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return type == R_16F ? value * 0x1p112 : value;
}

static inline void store(void *array, int type, long at, double value)
{
    float single = (float)(type == R_16F ? value * 0x1p-112 : value);
    uint32_t bits;
    memcpy(&bits, &single, sizeof bits);
    if (type == R_64F)
        ((double *)array)[at] = value;
    else if (type == R_32F)
        ((float *)array)[at] = single;
    else
        ((uint16_t *)array)[at] =
            (uint16_t)(type == R_16F ? (bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff) : bits >> 16);
}

/* The different rows of op(A), or columns of op(B). */
struct lines {
    double *values;
    long *number_of, count;
};

static inline struct lines distinct(const void *matrix, int type, long count, long k, long step,
                                    long inner_step)
{
    struct lines lines = {calloc((size_t)(count * k), sizeof(double)),
                          calloc((size_t)count, sizeof(long)), 0};
    for (long i = 0; i < count; i++) {
        double *line = lines.values + lines.count * k;
        for (long at = 0; at < k; at++)
            line[at] = load(matrix, type, i * step + at * inner_step);
        long same = 0;
        while (memcmp(lines.values + same * k, line, (size_t)k * sizeof *line) != 0)
            same++;
        lines.number_of[i] = same;
        lines.count += same == lines.count;
    }
    return lines;
}

/* Sums round as they would in the output's precision, or in FP32. */
static inline void multiply(int a_turned, int b_turned, long m, long n, long k, const void *a,
                            const void *b, int type, void *c, int c_type)
{
    struct lines rows = distinct(a, type, m, k, a_turned ? k : 1, a_turned ? 1 : m);
    struct lines columns = distinct(b, type, n, k, b_turned ? 1 : k, b_turned ? n : 1);
    double *sums = calloc((size_t)(rows.count * columns.count) + 1, sizeof *sums);
    for (long at = 0; at < rows.count * columns.count; at++)
        for (long i = 0; i < k; i++) {
            sums[at] +=
                rows.values[at % rows.count * k + i] * columns.values[at / rows.count * k + i];
            sums[at] = c_type == R_64F ? sums[at] : (float)sums[at];
        }
    for (long j = 0; j < n; j++)
        for (long i = 0; i < m; i++)
            store(c, c_type, j * m + i,
                  sums[columns.number_of[j] * rows.count + rows.number_of[i]]);
    free(sums);
    free(rows.values);
    free(rows.number_of);
    free(columns.values);
    free(columns.number_of);
}
