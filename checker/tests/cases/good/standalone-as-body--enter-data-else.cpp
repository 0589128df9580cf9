// expect: none
struct Buffer {
  float *d; int n; bool mapped;
  void attach(bool keep) {
    if (keep) {
      #pragma acc enter data copyin(d[0:n])
    } else {
      #pragma acc enter data create(d[0:n])
    }
    mapped = true;
  }
  void detach() {
    #pragma acc exit data delete(d[0:n])
  }
};
