// expect: error 9-9
struct Field {
  double *v;
  int len;
  void to_host();
};
void Field::to_host()
{
  #pragma acc update if_present if(len > 0)
}
