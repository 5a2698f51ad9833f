// Records which words of the arrays `a`, `b` and `c` each access touches, and prints that at exit.
#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 8192, SITES = 1 << 14 };
extern unsigned a[WORDS], b[WORDS], c[WORDS];
static char (*touched[SITES])[3][WORDS];

void touch(int site, char *address, long size) {
  char *arrays[] = {(char *)a, (char *)b, (char *)c};
  for (int array = 0; array < 3; array++)
    if (address >= arrays[array] && address < arrays[array] + sizeof a) {
      if (!touched[site])
        touched[site] = calloc(1, sizeof **touched);
      for (long byte = 0; byte < size; byte++)
        (*touched[site])[array][(address + byte - arrays[array]) / sizeof *a] = 1;
    }
}

__attribute__((destructor)) static void report(void) {
  for (int site = 0; site < SITES; site++)
    for (int word = 0; touched[site] && word < 3 * WORDS; word++)
      if ((*touched[site])[word / WORDS][word % WORDS])
        fprintf(stderr, "%d %d\n", site, word);
}
