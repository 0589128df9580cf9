! Instrumented; `accinst strip` undoes it. ! accinst format 1
# 1
program tasks
  implicit none
  integer :: a, b
  !$ call accinst_start('4BQTOpPz', 'tasks: omp parallel [{tasks.f90} {4}]') ! accinst
# 4
  !$omp parallel num_threads(2)
  !$ call accinst_start('5gIBCOOp', 'tasks: omp single [{tasks.f90} {5}]') ! accinst
# 5
  !$omp single
  !$ continue; block; integer(8) :: accinst_task_6WgkUhHq ! accinst
  !$ include 'accinst_depend.inc' ! accinst
  !$ call accinst_depend('out', a) ! accinst
  !$ call accinst_create(accinst_task_6WgkUhHq, '6WgkUhHq', 'tasks: omp task [{tasks.f90} {6}]') ! accinst
# 6
  !$omp task depend(out: a)
  !$ call accinst_run(accinst_task_6WgkUhHq, '6WgkUhHq') ! accinst
# 7
  a = 1
  !$ call accinst_stop('6WgkUhHq') ! accinst
# 8
  !$omp end task
  !$ end block ! accinst
  !$ continue; block; integer(8) :: accinst_task_9ewhEHYo ! accinst
  !$ include 'accinst_depend.inc' ! accinst
  !$ call accinst_depend('in', a) ! accinst
  !$ call accinst_create(accinst_task_9ewhEHYo, '9ewhEHYo', 'tasks: omp task [{tasks.f90} {9}]') ! accinst
# 9
  !$omp task depend(in: a)
  !$ call accinst_run(accinst_task_9ewhEHYo, '9ewhEHYo') ! accinst
# 10
  b = a + 1
  !$ call accinst_stop('9ewhEHYo') ! accinst
# 11
  !$omp end task
  !$ end block ! accinst
# 12
  !$omp task default(shared) depend(inout: a)
  !$ call accinst_create_and_run('12gbpLYH', 'tasks: omp task [{tasks.f90} {12}]') ! accinst
# 13
  a = b + 1
  !$ call accinst_stop('12gbpLYH') ! accinst
# 14
  !$omp end task
  !$omp end single
  !$ call accinst_stop('5gIBCOOp') ! accinst
# 16
  !$omp end parallel
  !$ call accinst_stop('4BQTOpPz') ! accinst
# 17
  print '(i0)', a
end program
