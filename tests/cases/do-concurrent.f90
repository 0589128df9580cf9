! flags: -std=f2008
! DO CONCURRENT in a file with no directive, in a build that obeys no model.
module rows
  implicit none
contains
  pure subroutine halve(a)
    integer, intent(inout) :: a(:)
    integer :: i
    ! expect: 0
    do concurrent (i = 1:size(a))
      a(i) = a(i)/2
    end do
  end subroutine
  integer(4) function bumped(a)
    integer, intent(inout) :: a(:)
    integer :: i
    ! expect: 1
    do concurrent (i = 1:size(a)); a(i) = a(i) + 1; end do; bumped = a(1)
  end function
end module
program loops
  use rows
  implicit none
  integer :: a(8, 4), i, j, tries, concurrent, doconcurrent(2)
  ! expect: 1
  columns: DO, Concurrent (j = 1:4)
    ! expect: 0
    do concurrent (i = 1:8)
      if (i == 3) then
        a(i, j) = 0
        cycle
      end if
      a(i, j) = 2*i*j
    end do
    call halve(a(:, j))
  end do columns
  concurrent = 0
  ! expect: 0
  do while (concurrent < 2)
    concurrent = concurrent + 1
    doconcurrent(concurrent) = concurrent
    ! expect: 2
    do con&
      &current (i = 1:8, & ! The mask follows.
        j = 1:4, a(i, j) > 4)
      a(i, j) = a(i, j) - 1
    end do
  end do
  ! expect: 1
  tries = 0; do concurrent (i = 1:0); a(i, 1) = 0; end do
  ! expect: 3
10 again: do concurrent (i = 1:8)
    a(i, 1) = a(i, 1) + tries
  end do again
  tries = tries + 1
  if (tries < 3) go to 10
  !GCC$ ivdep
  do j = 1, 4
    ! expect: 0
    do concurrent (i = 1:8)
      a(i, j) = a(i, j) + 1
    end do
  end do
  print '(i0)', bumped(a(:, 2))
  print '(i0)', sum(a) + sum(doconcurrent)
end program
