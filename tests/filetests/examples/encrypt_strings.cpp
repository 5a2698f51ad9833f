// RUN: for level in -O0 -O2; do
// RUN:   clang -xc++ $level -g -fpass-plugin=%example(encrypt_strings) %s -o %t
// RUN:   %t | FileCheck %s
// RUN:   not grep -a -e hidden -e 'h...i...d...d' %t
// RUN: done
// CHECK:      hidden early
// CHECK-NEXT: hidden 1, den 2, hidden 3, hidden 4, hidden5, hidden 6, 7

extern "C" int printf(const char *, ...);

int early = printf("hidden early\n");
const char *const words[] = {"hidden 1", "hidden 2" + 3};
char changing[64] = "hidden 3";
struct {
  int number;
  char name[12];
} table[] = {{0, ""}, {7, "hidden 4"}};

int main(int count, char **) {
  char local[] = "hidden5";
  printf("%s, %s, %s, %s, %s, %ls, %d\n", words[count - 1], words[count], changing,
         table[count].name, local, L"hidden 6", table[count].number);
}
