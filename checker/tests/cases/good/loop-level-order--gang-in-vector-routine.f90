! expect: none
module column
contains
  subroutine cool(nz, t)
    !$acc routine vector
    integer, value :: nz
    real :: t(nz)
    integer :: k
    !$acc loop vector
    do k = 1, nz
      t(k) = t(k) - 0.5
    end do
  end subroutine
end module
