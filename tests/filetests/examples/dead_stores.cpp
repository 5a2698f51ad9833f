// RUN: clang -O1 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm %s -o %t.ll
// RUN: opt -load-pass-plugin=%example(dead_stores) -passes=mem2reg,dead-stores \
// RUN:   -S %t.ll -o %t.out.ll
// RUN: FileCheck %s --implicit-check-not='store i32 666' < %t.out.ll
// RUN: clang++ -w %t.out.ll -o %t && %t | grep -x '1 2 3 4'
extern "C" int printf(const char *, ...);
int a, b;
volatile int port;

int dead() {
  a = 666, b = 666, a = 666, b = 0, a = 1;
  return a;
}

int read_through(int *p) {
  a = 2;
  int seen = *p;
  a = 0;
  return seen;
}

int partly_overwritten() {
  a = 0x300, *(char *)&a = 0;
  return a >> 8;
}

void fail() { throw 0; }
void interrupted() { a = 4, fail(), a = 0; }

// CHECK-COUNT-2: store volatile
void device() { port = 1, port = 2; }

int main() {
  int first = dead(), second = read_through(&a), third = partly_overwritten();
  try {
    interrupted();
  } catch (int) {
    printf("%d %d %d %d\n", first, second, third, a);
  }
}
