// RUN: for flags in -O0 '-O2 -g'; do \
// RUN:   clang++ $flags -fno-discard-value-names -fpass-plugin=%example(flatten) -S -emit-llvm %s -o %t.ll; \
// RUN:   FileCheck %s < %t.ll; clang++ -w %t.ll -o %t; %t | grep -x '~4 ~3 ~2 ~1 ~0 -1 9'; done
extern "C" int printf(const char *, ...);

struct Noisy {
  int n;
  ~Noisy() { printf("~%d ", n); }
};

__attribute__((noinline)) int inverse(int n) { return n ? 100 / n : throw -1; }

// CHECK-LABEL: define {{.*}} @countdown(
// CHECK-NOT: phi
// CHECK: invoke {{.*}}inverse
// CHECK-NEXT: to label %{{.*}} unwind label %lpad
// CHECK-NOT: phi
// CHECK: dispatch{{[0-9]*}}:
// CHECK-NEXT: load volatile i32
// CHECK-NEXT: switch i32
extern "C" __attribute__((noinline)) int countdown(int n) {
  for (int sum = 0;; n--) {
    Noisy noisy{n};
    if ((sum += inverse(n)) > 999)
      return sum;
  }
}

int interpret(const char *code) {
  static void *const operations[] = {&&stop, &&triple};
  int value = 1;
  goto *operations[*code++];
triple:
  value *= 3;
  goto *operations[*code++];
stop:
  return value;
}

int main(int count, char **) {
  try {
    countdown(count + 3);
  } catch (int error) {
    printf("%d %d\n", error, interpret(&"\1\1\1"[count]));
  }
}
