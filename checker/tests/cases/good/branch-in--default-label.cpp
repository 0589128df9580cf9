// expect: none
enum class Op { Add, Sub, Other };
void apply(Op op, long &total)
{
  switch (op) {
  case Op::Add:
  default:
    #pragma omp critical
    {
      total += 2;
      total += 1;
    }
    break;
  }
}
