! expect: error 8-8
module workspace
  real, allocatable :: w(:)
contains
  subroutine acquire(n)
    integer, intent(in) :: n
    allocate(w(n))
    !$omp target enter data map(delete: w)
  end subroutine
  subroutine discard()
    !$omp target exit data map(delete: w)
    deallocate(w)
  end subroutine
end module
