// expect: warning 7-9
struct queue { int len; int slot[4096]; };

void drop_front(struct queue *restrict q, struct queue *restrict next)
{
  int last = q->len - 1;
#pragma omp parallel for
  for (int k = 0; k < last; k++)
    q->slot[k] = q->slot[k + 1];
  q->len = last;
}
