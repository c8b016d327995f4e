// Calls any exported kernel in TVM FFI's convention, on arrays that it maps
// from files:
//   call LIBRARY SYMBOL ARG...
// An ARG is `int N`, `float X`, or `tensor FILE CODE BITS RANK SHAPE...
// STRIDES...`.

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <tvm/ffi/c_api.h>
#include <unistd.h>

static char **words;

static int64_t integer(void) { return atoll(*words++); }

static DLTensor *tensor(void) {
  int file = open(*words++, O_RDWR);
  DLTensor *result = calloc(1, sizeof(DLTensor));
  result->data = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ | PROT_WRITE,
                      MAP_SHARED, file, 0);
  result->device.device_type = kDLCPU;
  result->dtype.code = integer();
  result->dtype.bits = integer();
  result->dtype.lanes = 1;
  result->ndim = integer();
  result->shape = calloc(2 * result->ndim, sizeof(int64_t));
  result->strides = result->shape + result->ndim;
  for (int i = 0; i < 2 * result->ndim; i++)
    result->shape[i] = integer();
  return result;
}

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  TVMFFISafeCallType kernel =
      library ? (TVMFFISafeCallType)dlsym(library, argv[2]) : NULL;
  if (!kernel) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  TVMFFIAny *values = calloc(argc, sizeof(TVMFFIAny)), result = {0};
  int count = 0;
  for (words = argv + 3; *words; count++) {
    const char *kind = *words++;
    if (strcmp(kind, "int") == 0)
      values[count] =
          (TVMFFIAny){.type_index = kTVMFFIInt, .v_int64 = integer()};
    else if (strcmp(kind, "float") == 0)
      values[count] =
          (TVMFFIAny){.type_index = kTVMFFIFloat, .v_float64 = atof(*words++)};
    else
      values[count] =
          (TVMFFIAny){.type_index = kTVMFFIDLTensorPtr, .v_ptr = tensor()};
  }
  return kernel(NULL, values, count, &result) != 0;
}
