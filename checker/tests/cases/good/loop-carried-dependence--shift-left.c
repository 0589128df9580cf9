// expect: none
struct queue { int len; int slot[4096]; };

void drop_front(struct queue *restrict q, struct queue *restrict next)
{
  int last = q->len - 1;
#pragma omp parallel for
  for (int k = 0; k < last; k++)
    next->slot[k] = q->slot[k + 1];
  next->len = last;
}
