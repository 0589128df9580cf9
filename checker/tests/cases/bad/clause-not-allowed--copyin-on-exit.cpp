// expect: error 9-9
template <class T> class Mirror {
  T *p; int n;
public:
  Mirror(T *host, int len) : p(host), n(len) {
    #pragma acc enter data copyin(p[0:n])
  }
  ~Mirror() {
    #pragma acc exit data delete(p[0:n]) copyin(n)
  }
};
template class Mirror<double>;
