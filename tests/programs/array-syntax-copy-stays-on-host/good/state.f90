module state
  implicit none
  integer, parameter :: nlev = 40, nface = 2000
  real(8), allocatable :: depth(:,:), face_avg(:,:), face_use(:,:), transport(:,:)
  logical :: one_sided
contains
  subroutine state_open()
    allocate(depth(nlev, nface + 1), source=3d0)
    allocate(face_avg(nlev, nface), face_use(nlev, nface), transport(nlev, nface), source=0d0)
    !$acc enter data copyin(depth, face_avg, face_use, transport)
  end subroutine
  subroutine state_close()
    !$acc exit data delete(depth, face_avg, face_use, transport)
    deallocate(depth, face_avg, face_use, transport)
  end subroutine
end module
