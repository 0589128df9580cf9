program main
  use faces
  implicit none
  one_sided = command_argument_count() > 0
  call state_open()
  call face_depths()
  call face_transport(2d0)
  !$acc update host(transport)
  print *, sum(transport)
  call state_close()
end program
