// expect: error 7-10
enum class Op { Add, Sub, Other };
void apply(Op op, long &total)
{
  switch (op) {
  case Op::Add:
    #pragma omp critical
    {
      total += 2;
  default:
      total += 1;
    }
    break;
  }
}
