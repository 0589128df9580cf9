subroutine up()
  !$acc enter data copyin(a)
end subroutine
