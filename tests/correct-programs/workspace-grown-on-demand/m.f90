module m
  real, allocatable :: w(:)
contains
  subroutine ensure(n)
    if (allocated(w)) then
      if (size(w) >= n) return
      !$acc exit data delete(w)
      deallocate(w)
    end if
    allocate(w(n))
    !$acc enter data create(w)
  end subroutine
  subroutine use(n)
    call ensure(n)
    !$acc parallel loop present(w(1:n))
    do i = 1, n
      w(i) = i
    end do
    !$acc update self(w(1:n))
    print *, w(1:n)
  end subroutine
end module
program p
  use m
  call use(10)
  call use(100)
  call use(20)
end
