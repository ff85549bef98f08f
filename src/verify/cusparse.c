/* cuSPARSE: a sparse matrix times a vector, in small integers. */
#include "verify/suites.h"

enum { INDEX_32I = 2, ROWS = 10007, MOST_IN_A_ROW = 24, MOST = 1000 };

void suite_cusparse(struct rig *rig)
{
    rig_begin(rig, "SpMV, FP64, %d rows, exact", ROWS);
    int *starts = rig_host(rig, (ROWS + 1) * sizeof *starts);
    int *columns = rig_host(rig, sizeof *columns * ROWS * MOST_IN_A_ROW);
    double *values = rig_host(rig, sizeof *values * ROWS * MOST_IN_A_ROW);
    double *x = rig_host(rig, ROWS * sizeof *x);
    double *wanted = rig_host(rig, ROWS * sizeof *wanted);
    for (int i = 0; i < ROWS; i++)
        x[i] = (double)random_integer(&rig->random, MOST);
    size_t count = 0;
    for (int row = 0; row < ROWS; row++) {
        int column = -1;
        for (uint64_t left = random_next(&rig->random) % MOST_IN_A_ROW; left > 0; left--) {
            column += 1 + (int)(random_next(&rig->random) % (ROWS / MOST_IN_A_ROW));
            columns[count] = column;
            values[count] = (double)random_integer(&rig->random, MOST);
            wanted[row] += values[count++] * x[column];
        }
        starts[row + 1] = (int)count;
    }

    int type = fp64.cuda_type;
    long handle = MAKE(rig, "cusparseCreate", 0);
    long y = rig_poisoned(rig, ROWS * sizeof *x);
    long matrix =
        MAKE(rig, "cusparseCreateCsr", ROWS, ROWS, (long)count,
             rig_upload(rig, starts, (ROWS + 1) * sizeof *starts),
             rig_upload(rig, columns, count * sizeof *columns),
             rig_upload(rig, values, count * sizeof *values), INDEX_32I, INDEX_32I, 0, type);
    long from = MAKE(rig, "cusparseCreateDnVec", ROWS, rig_upload(rig, x, ROWS * sizeof *x), type);
    long to = MAKE(rig, "cusparseCreateDnVec", ROWS, y, type);
    long one = rig_scalar(rig, &fp64, 1);
    long zero = rig_scalar(rig, &fp64, 0);
    size_t *work = rig_host(rig, sizeof *work);
    CALL(rig, "cusparseSpMV_bufferSize", handle, 0, one, matrix, from, zero, to, type, 0,
         rig_at(rig, work));
    TEST(rig, "cusparseSpMV", handle, 0, one, matrix, from, zero, to, type, 0,
         rig_device(rig, *work));
    const double *got = rig_download(rig, y, ROWS * sizeof *got);
    for (int i = 0; rig_ok(rig) && i < ROWS; i++)
        rig_expect(rig, got[i], wanted[i], 0);
    rig_end(rig);
}
