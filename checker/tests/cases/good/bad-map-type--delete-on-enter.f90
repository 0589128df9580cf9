! expect: none
module workspace
  real, allocatable :: w(:)
contains
  subroutine acquire(n)
    integer, intent(in) :: n
    allocate(w(n))
    !$omp target enter data map(alloc: w)
  end subroutine
  subroutine discard()
    !$omp target exit data map(delete: w)
    deallocate(w)
  end subroutine
end module
