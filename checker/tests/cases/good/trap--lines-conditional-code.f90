! expect: none
subroutine owners(n, who)
  !$ use omp_lib
  implicit none
  integer :: n, who(n), i, me
  !$ integer :: team
  me = 0
  !$ team = max(1, &
  !$ & omp_get_max_threads() / 2)
  !$omp parallel private(me) num_threads(team)
  !$ me = omp_get_thread_num()
  !$omp do
  do i = 1, n
    who(i) = me
  end do
  !$omp end parallel
end subroutine
