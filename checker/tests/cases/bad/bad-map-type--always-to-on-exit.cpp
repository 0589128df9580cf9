// expect: error 8-8
template <typename T> struct DeviceView {
  T *ptr; int n;
  DeviceView(T *p, int len) : ptr(p), n(len) {
    #pragma omp target enter data map(to: ptr[0:n])
  }
  ~DeviceView() {
    #pragma omp target exit data map(always, to: ptr[0:n])
  }
};
template struct DeviceView<int>;
