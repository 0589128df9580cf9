! expect: none
Subroutine Smooth(n, a, b)
  Integer :: n, i
  Real :: a(n), b(n)
  !$Acc Parallel Loop &   ! one pass (gang, vector
  !$aCC & CopyIn(A, &     ! input & size
  ! the edges keep their values
  !$ACC N) Copy(b)
  Do I = 2, N - 1
    B(i) = a(I-1) + A(i+1)
  EndDo
  !$acc End Parallel Loop ! smooth
EndSubroutine
