/* flags: -fopenacc */
// One method of a class template offloads, which makes no device code of the others.
#include <cstdio>
template <class T> struct Field {
  T *a;
  Field(T *values);
  void fill();
  void fetch();
};
template <class T> Field<T>::Field(T *values) : a(values) {
  /* expect: 1 */
#pragma acc enter data create(values[0 : 4])
}
template <class T> void Field<T>::fill() {
  T *p = a;
  /* expect: 1 */
#pragma acc parallel loop present(p[0 : 4])
  for (int i = 0; i < 4; i++) p[i] = i;
}
template <class T> void Field<T>::fetch() {
  T *p = a;
  /* expect: 1 */
#pragma acc exit data copyout(p[0 : 4])
  std::printf("%d\n", p[3]);
}
int main() {
  int values[4];
  Field<int> field(values);
  field.fill();
  field.fetch();
}
