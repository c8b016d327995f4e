// Starts one tool of the wheel: finds the package's library, and calls its
// function MAIN.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <glob.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// From a launcher's folder to the package's: inside the package, in an
// environment, and after `pip install --target`.
#define WAYS                                                                   \
  "/{.,../lib{,64}/python3*/{site,dist}-packages/tilec/bin,../tilec/bin}/"     \
  "libtilec_python.so"

static int fail(const char *reason) {
  fprintf(stderr, "error: %s; install tilec's wheel again\n", reason);
  return 1;
}

static char *pattern_for(const char *folder) {
  char *pattern = malloc(2 * strlen(folder) + sizeof WAYS), *end = pattern;
  for (; *folder; *end++ = *folder++)
    if (strchr("\\*?[]{},", *folder))
      *end++ = '\\';
  strcpy(end, WAYS);
  return pattern;
}

int main(void) {
  char *program = realpath("/proc/self/exe", NULL), *ptxas;
  glob_t found;
  if (!program ||
      glob(pattern_for(dirname(program)), GLOB_BRACE, NULL, &found) != 0)
    return fail("cannot find libtilec_python.so");
  void *library = dlopen(found.gl_pathv[0], RTLD_LAZY);
  int (*run)(void) = library ? (int (*)(void))dlsym(library, MAIN) : NULL;
  if (!run)
    return fail(dlerror());

  // The ptxas that was installed with the wheel comes before any on PATH, and
  // its libdevice with it.
  if (asprintf(&ptxas, "%s/../../nvidia/cu13/bin/ptxas",
               dirname(found.gl_pathv[0])) > 0 &&
      access(ptxas, X_OK) == 0)
    setenv("TILEC_PTXAS", realpath(ptxas, NULL), 0);
  // As in any Rust program, a closed pipe is an error to report.
  signal(SIGPIPE, SIG_IGN);
  return run();
}
