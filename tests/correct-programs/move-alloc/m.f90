module m
  real, allocatable :: a(:)
contains
  subroutine grow(n)
    real, allocatable :: t(:)
    allocate(t(n))
    t = 0
    !$acc enter data copyin(t)
    call move_alloc(t, a)
  end subroutine
  subroutine work(n)
    !$acc parallel loop present(a)
    do i = 1, n
      a(i) = i
    end do
  end subroutine
end module
program p
  use m
  allocate(a(5))
  call grow(10)
  call work(10)
end
