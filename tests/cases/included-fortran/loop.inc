  ! expect: 2
  !$acc parallel loop
  do i = 1, n
    v(i) = v(i) + i
  end do
