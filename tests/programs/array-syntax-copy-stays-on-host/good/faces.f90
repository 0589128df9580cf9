module faces
  use state
  implicit none
contains
  subroutine face_depths()
    integer :: k, f
    !$acc parallel loop collapse(2) present(depth, face_avg)
    do f = 1, nface
      do k = 1, nlev
        face_avg(k, f) = 0.5d0*(depth(k, f) + depth(k, f + 1))
      end do
    end do
    if (one_sided) then
      !$acc parallel loop collapse(2) present(depth, face_use)
      do f = 1, nface
        do k = 1, nlev
          face_use(k, f) = depth(k, f)
        end do
      end do
    else
      !$acc parallel loop collapse(2) present(face_avg, face_use)
      do f = 1, nface
        do k = 1, nlev
          face_use(k, f) = face_avg(k, f)
        end do
      end do
    end if
  end subroutine
  subroutine face_transport(speed)
    real(8), value :: speed
    integer :: k, f
    !$acc parallel loop collapse(2) present(face_use, transport)
    do f = 1, nface
      do k = 1, nlev
        transport(k, f) = speed*face_use(k, f)
      end do
    end do
  end subroutine
end module
