struct Sly { double x; void operator&() const = delete; };
struct Row { double &operator[](int); };
namespace space { double table[4]; }

template <class T> struct Field {
  T *values;
  T fixed[3];
  int n;
  void run() {
#pragma acc enter data copyin(this[0:1], values[0:n])
#pragma acc parallel loop
    for (int i = 0; i < n; i++) values[i] = fixed[0] + space::table[0];
  }
};
template struct Field<float>;

void references(Sly &sly, double (&array)[4][2], double *&pointer, Row *rows, int n) {
  Sly many[2];
  auto launch = [&] {
#pragma acc parallel loop copyin(many[0:2])
    for (int i = 0; i < n; i++) pointer[i] = sly.x + array[i][0] + rows[i][0] + many[0].x;
  };
  launch();
#pragma acc data copy(sly, array)
  { sly.x = 0; }
}
