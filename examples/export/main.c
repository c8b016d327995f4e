// Calls examples/axpy.mlir from C. docs/exporting.md has the commands.

#include "axpy.h"
#include <stdio.h>

enum { LENGTH = 3000, TILE = 1024 };

static DLTensor vector(float *data, int64_t *length) {
  return (DLTensor){.data = data,
                    .device = {kDLCPU, 0},
                    .ndim = 1,
                    .dtype = {kDLFloat, 32, 1},
                    .shape = length};
}

int main(void) {
  static float x[LENGTH], y[LENGTH];
  for (int i = 0; i < LENGTH; i++) {
    x[i] = i;
    y[i] = 1;
  }
  int64_t length = LENGTH;
  DLTensor xTensor = vector(x, &length), yTensor = vector(y, &length);
  char error[TILEC_ERROR_BYTES];
  if (tilec_axpy((LENGTH + TILE - 1) / TILE, 1, 1, 2.0, &xTensor, &yTensor,
                 length, error) != 0) {
    fprintf(stderr, "%s\n", error);
    return 1;
  }
  printf("%g %g ... %g\n", y[0], y[1], y[LENGTH - 1]);
  return 0;
}
