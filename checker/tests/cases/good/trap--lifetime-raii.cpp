// expect: none
class Field {
  double *d;
  int n;
public:
  explicit Field(int len) : d(new double[len]()), n(len)
  {
#pragma acc enter data copyin(this[0:1])
#pragma acc enter data copyin(d[0:n])
  }
  Field(const Field &) = delete;
  ~Field()
  {
#pragma acc exit data delete(d[0:n])
#pragma acc exit data delete(this[0:1])
    delete[] d;
  }
};
