/* Counts the loads and stores that -fsanitize-coverage=trace-loads,trace-stores reports, and prints
   "name flat-index reads writes" for each touched element when the program ends. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ARRAYS = 64, MAX_ELEMENTS = 1 << 17 };

static struct array {
  const char *name, *start;
  size_t bytes, element_bytes;
  long (*counts)[2];
} arrays[MAX_ARRAYS], *end = arrays;

void watch(const char *name, const void *start, size_t bytes, size_t element_bytes) {
  struct array *array = arrays;
  while (array < end && strcmp(array->name, name)) array++;
  if (array == arrays + MAX_ARRAYS || bytes > element_bytes * MAX_ELEMENTS) abort();
  if (array == end) end++->counts = calloc(MAX_ELEMENTS, sizeof *array->counts);
  *array = (struct array){name, start, bytes, element_bytes, array->counts};
}

static void count(const char *address, int is_write) {
  for (struct array *array = arrays; array < end; array++)
    if (address >= array->start && address < array->start + array->bytes)
      array->counts[(address - array->start) / array->element_bytes][is_write]++;
}

#define HOOKS(size)                                                                                \
  void __sanitizer_cov_load##size(const char *address) { count(address, 0); }                      \
  void __sanitizer_cov_store##size(const char *address) { count(address, 1); }
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)

__attribute__((destructor)) static void print(void) {
  for (struct array *array = arrays; array < end; array++) {
    printf("%s\n", array->name);
    for (size_t at = 0; at < MAX_ELEMENTS; at++)
      if (array->counts[at][0] || array->counts[at][1])
        printf("%s %zu %ld %ld\n", array->name, at, array->counts[at][0], array->counts[at][1]);
  }
}
