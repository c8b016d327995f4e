// `compile FILE GPU COUNT` reads and compiles a file that many times, through
// the C API.

#include "tilec-c/Tilec.h"
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **words) {
  static char bytes[1 << 24];
  FILE *file = count == 4 ? fopen(words[1], "rb") : NULL;
  if (!file)
    return 1;
  MlirStringRef source = {bytes, fread(bytes, 1, sizeof bytes, file)};
  MlirStringRef name = mlirStringRefCreateFromCString(words[1]);
  MlirContext context = mlirContextCreateWithThreading(false);
  TilecCompileOptions options = tilecCompileOptionsGetDefault();
  options.gpuName = mlirStringRefCreateFromCString(words[2]);
  options.lineInfo = true;
  for (int left = atoi(words[3]); left > 0; left--) {
    MlirModule module = tilecModuleRead(context, source, name);
    if (mlirModuleIsNull(module))
      return 1;
    TilecCompiled *cubin =
        tilecCompile(mlirModuleGetOperation(module), &options);
    if (!cubin)
      return 1;
    tilecCompiledDestroy(cubin);
    mlirModuleDestroy(module);
  }
  return 0;
}
