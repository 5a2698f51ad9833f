// RUN: for level in -O0 -O2; do
// RUN:   clang -xc++ $level -g -fpass-plugin=%example(field_names) %s -o %t 2>&1 | FileCheck %s
// RUN:   %t
// RUN: done

namespace shapes {
typedef struct {
  int x, y;
} Point;
struct Base {
  long id;
};
struct Shape : Base {
  Point points[2][3];
  union {
    char small;
    long large;
  };
  Shape *next;
};
Point origin;

long sum(const Shape *shape, Shape &other, int **rows, int i) {
  // CHECK: field_names.cpp:[[@LINE+1]]:{{.*}} shapes::sum({{.*}}) reads shape->points[1][i].y{{$}}
  long total = shape->points[1][i].y;
  // CHECK: reads shape->next->id{{$}}
  total += shape->next->id;
  // CHECK: reads other.large{{$}}
  total += other.large;
  // CHECK: reads (*rows)[2]{{$}}
  total += (*rows)[2];
  // CHECK: reads origin.x{{$}}
  return total + origin.x;
}
} // namespace shapes

int main() {
  int row[3] = {}, *rows = row;
  shapes::Shape shape = {};
  shape.next = &shape;
  return sum(&shape, shape, &rows, 0);
}
