// expect: none
struct Field {
  double *v;
  int len;
  void to_host();
};
void Field::to_host()
{
  #pragma acc update if_present self(v[0:len])
}
